site_name: ldlkit
theme: readthedocs
nav:
  - index.md
  - guide.md
  - tables.md
  - files.md
  - columns.md
  - votes.md
  - text.md
  - images.md
  - encoders.md
  - intervals.md
  - explanations.md
  - raters.md
  - python.md
  - auto.md
  - classical.md
  - core-methods.md
  - models.md
  - measures.md
  - datasets.md
  - comparing.md
  - incomplete-labels.md
  - label-enhancement.md
  - large-data.md
  - model-files.md
  - reproduction.md
  - leaderboard.md
  - performance.md
  - api.md
  - contributing.md
exclude_docs: |
  *.py
  __pycache__/
validation:
  anchors: warn
markdown_extensions:
  - attr_list
plugins:
  - search
  - mkdocstrings:
      handlers:
        python:
          paths: [src]
          options:
            docstring_style: numpy
            docstring_section_style: list
            extensions: [docs/registered.py]
            merge_init_into_class: true
            separate_signature: true
            heading_level: 3
            filters: ["!^_"]
            show_source: false
            show_root_toc_entry: false
