"""The field's benchmark sets. Their shapes are read from the files, as copies differ."""

from dataclasses import dataclass


@dataclass(frozen=True)
class Benchmark:
    name: str
    subject: str
    credit: str
    git_blob_id: str
    other_file_name: str = ""

    @property
    def remote_file(self) -> str:
        return self.other_file_name or f"{self.name}.mat"


_YEAST = "gene expression", "Eisen et al. 1998; Geng 2016"

_ALL = [
    Benchmark(
        "Emotion6",
        "image emotions",
        "Peng et al. 2015",
        "1f039936c24cf17b9d38386fcdd5677c68859da4",
        "emotion6.mat",
    ),
    Benchmark(
        "fbp5500", "beauty ratings", "Liang et al. 2018", "cca204a1a982707913212800e4f7d24f56d65b8a"
    ),
    Benchmark(
        "FG-Net",
        "ages of faces",
        "FG-NET ageing database",
        "b286deb962f5d2c9408e3f9bff06135d18693629",
    ),
    Benchmark(
        "Flickr_LDL",
        "image emotions",
        "Yang et al. 2017",
        "e819c9017060824f5eb480fa4d74f48f61b0ef6c",
        "Flickr.mat",
    ),
    Benchmark(
        "Human_Gene",
        "gene-disease links",
        "Yu et al. 2012; Geng 2016",
        "6b280e60ec8c4a18e52f62064daa43ddb65d06ae",
    ),
    Benchmark(
        "M2B",
        "beauty ratings",
        "Nguyen et al. 2012; Ren & Geng 2017",
        "4922d4e14bf382a061dab592a919d7d8e8bac337",
    ),
    Benchmark(
        "Movie", "film ratings", "Geng & Hou 2015", "dcf9b96296b533f672b54f4ce9fa089b55c69a7b"
    ),
    Benchmark(
        "Natural_Scene",
        "scene contents",
        "Geng & Luo 2014",
        "dbcd075e2ca9f6627cfe026a276181646f4d0527",
    ),
    Benchmark(
        "RAF_ML", "facial emotions", "Li & Deng 2019", "b028ebb7281d834e17b7a41579610fb649b1703b"
    ),
    Benchmark(
        "SBU_3DFE",
        "facial emotions",
        "Yin et al. 2006; Geng 2016",
        "9412a877504db10a3cab05e07f4e7d7e91170daf",
    ),
    Benchmark(
        "SCUT_FBP",
        "beauty ratings",
        "Xie et al. 2015; Ren & Geng 2017",
        "d008b803218001a783d4a3503ab09c51cca015c0",
    ),
    Benchmark(
        "SJAFFE",
        "facial emotions",
        "Lyons et al. 1998; Geng 2016",
        "4302e428f106fd4f9874fed13aae90f85fc18e5b",
    ),
    Benchmark(
        "Twitter_LDL",
        "image emotions",
        "Yang et al. 2017",
        "0946f6aedb414d9c59e9c1528c6a93a6630ce568",
        "Twitter.mat",
    ),
    Benchmark("Yeast_alpha", *_YEAST, "f82bd510f040d69dd2e4b0870dd2c2f8332e3fce"),
    Benchmark("Yeast_cdc", *_YEAST, "10bca9d943d3d23c7b7f39ae4a6594ca5f8ee3c0"),
    Benchmark("Yeast_cold", *_YEAST, "c850ffd6af11207604654ac7327c8a8421c83942"),
    Benchmark("Yeast_diau", *_YEAST, "c9ee773e9f61ac19a157a792664096384305f3cc"),
    Benchmark("Yeast_dtt", *_YEAST, "cb768143850e69b42f3f37c28f098944b803ac72"),
    Benchmark("Yeast_elu", *_YEAST, "1639ce7aa3d770cc8ded04727c8f709f85fe42d2"),
    Benchmark("Yeast_heat", *_YEAST, "bbe4b108c8f70de3f7630da777f145d187cddf07"),
    Benchmark("Yeast_spo", *_YEAST, "4c9372f61922cfa5204d264ee29485bf5451354f"),
    Benchmark("Yeast_spo5", *_YEAST, "4342a7b67ed494339553e1612f1840f365969ae1"),
    Benchmark("Yeast_spoem", *_YEAST, "0c1469aa093558fdbb736fb6c7ef5664d8bb3981"),
]

BENCHMARKS = {benchmark.name: benchmark for benchmark in _ALL}
