site_name: ldlkit
theme: readthedocs
extra_css: [style.css]
nav:
  - Start: index.md
  - Walk-throughs:
      - counts.md
      - survey.md
      - text.md
      - own-method.md
  - Reference:
      - reference/tables.md
      - reference/columns.md
      - reference/files.md
      - reference/text-and-images.md
      - reference/predictions.md
      - reference/explanations.md
      - reference/raters.md
      - reference/methods.md
      - reference/models.md
      - reference/python.md
      - reference/comparing.md
      - reference/weak-labels.md
      - reference/large-data.md
      - reference/model-files.md
      - reference/api.md
  - Results:
      - performance.md
      - leaderboard.md
      - reproduction.md
  - Development:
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
            extensions: [docs/signatures.py]
            merge_init_into_class: true
            separate_signature: true
            heading_level: 3
            filters: ["!^_"]
            show_source: false
            show_root_toc_entry: false
