"""What healthy GPUs report and reach. These are other people's figures, kept apart from the
product's table so that they can check it. docs/gpu-models.md lists their sources.

A rate is the lowest credible measurement of the model, or of its nearest relative where there is
none. `peak` and `tensor` are TFLOP/s in bf16, or in f16 before Ampere. Where no capture gives a
model's memory clock and bus, they are chosen to give the datasheet's bandwidth.
"""
from collections import namedtuple

Gpu = namedtuple("Gpu", "name cc sms mhz memory_mhz bus_bits peak tensor f32 memory_gbs more")


def pcie(generation, width=16, card=None):
    return {"pcie_gen": generation, "pcie_card_gen": card or generation, "pcie_width": width,
            "pcie_max_width": 16}


A100 = {**pcie(4), "nvlinks": 12}
HGX = {**pcie(5), "nvlinks": 18, "fabric": "healthy"}
GRACE = {**pcie(5, card=6), "nvlinks": 18, "fabric": "healthy", "c2c_links": 10}
CLOUD = {**pcie(4, 8), "virtualization": "passthrough"}

GPUS = [Gpu(*row) for row in [
    ("A100-SXM4-40GB", 80, 108, 1410, 1215, 5120, 312, 253, 17.95, 1293, A100),
    ("A100-SXM4-80GB", 80, 108, 1410, 1593, 5120, 312, 253.7, 17.95, 1610, A100),
    ("A100-SXM-80GB", 80, 108, 1410, 1593, 5120, 312, 253.7, 17.95, 1610, A100),
    ("A800-SXM4-80GB", 80, 108, 1410, 1593, 5120, 312, 253.7, 17.95, 1610, {**A100, "nvlinks": 8}),
    ("H100 80GB HBM3", 90, 132, 1980, 2619, 5120, 989, 657, 51.5, 2900,
     {**HGX, "pcie_replays": 174}),
    ("H100 80GB HBM3", 90, 16, 1980, 2619, 640, 119.9, 79.6, 6.2, 362, {**HGX, "mig": True}),
    ("H100 PCIe", 90, 114, 1755, 1593, 5120, 756, 435, 38, 1630, pcie(5)),
    ("H100 NVL", 90, 132, 1785, 2619, 6016, 835, 488.5, 34.1, 2725, pcie(5)),
    ("H100", 90, 132, 1980, 1593, 6144, 989, 657, 51.5, 2100, HGX),
    ("H800", 90, 132, 1980, 2619, 5120, 989, 657, 52.2, 2560, {**HGX, "nvlinks": 8}),
    ("H800 PCIe", 90, 114, 1755, 1593, 5120, 756, 503.8, 37.8, 1630, pcie(5)),
    ("H20", 90, 78, 1980, 2619, 6144, 148, 129.1, 23.6, 2490, HGX),
    ("H20-3e", 90, 78, 1980, 3201, 6016, 148, 129.1, 23.6, 2490, HGX),
    ("H200", 90, 132, 1980, 3201, 6016, 989, 646, 50, 4010, HGX),
    ("H200 NVL", 90, 132, 1785, 3201, 6016, 835, 665, 47.3, 4010, pcie(5)),
    ("GH200 480GB", 90, 132, 1980, 2619, 6144, 989, 657, 51.5, 3614.6,
     {**pcie(4, 1), "c2c_links": 10, "link_gbs": 201}),
    ("B200", 100, 148, 1965, 3996, 7680, 2250, 1326.3, 49.3, 6415, HGX),
    ("B300 SXM6 AC", 103, 148, 2032, 3996, 7680, 2250, 1338, 49.3, 6164,
     {**HGX, **pcie(5, card=6)}),
    ("GB200", 100, 152, 2062, 3996, 7936, 2500, 1365, 53, 6415, GRACE),
    ("GB300", 103, 152, 2070, 3996, 7936, 2500, 1814, 53, 6164, {**GRACE, **pcie(6)}),
    ("GB10", 121, 48, 2418, 8533, 256, 118.8, 92.3, 21.2, 218, {**pcie(1, 1), "ecc": False}),
    ("L40S", 89, 142, 2520, 9001, 384, 362, 172.7, 46.7, 644, CLOUD),
    ("L4", 89, 58, 2040, 6251, 192, 121, 53.7, 11.6, 230.4, pcie(4)),
    ("L20", 89, 92, 2520, 9001, 384, 119, 114.1, 37.3, 644, pcie(4)),
    ("A10G", 86, 80, 1710, 6251, 384, 70, 69.7, 23, 484, CLOUD),
    ("A40", 86, 84, 1740, 7251, 384, 150, 115.2, 23, 540, pcie(4)),
    ("T4", 75, 40, 1590, 5001, 256, 65, 23.2, 4, 232.6, {**CLOUD, **pcie(3, 8)}),
    ("V100-SXM2-16GB", 70, 80, 1530, 877, 4096, 125, 84, 13, 766, {**pcie(3), "nvlinks": 6}),
    ("GeForce RTX 4090", 89, 128, 2520, 10501, 384, 165.2, 167.1, 54.6, 885,
     {**pcie(4), "ecc": False}),
    ("GeForce RTX 5090", 120, 170, 2407, 14001, 512, 209.5, 209.5, 83.2, 1520,
     {**pcie(5), "ecc": False}),
    ("RTX PRO 6000 Blackwell Server Edition", 120, 188, 2430, 12481, 512, 467.8, 389, 72.7, 1480,
     pcie(5)),
]]

# Operations of one SM in one clock, as in the simulator: in f16, and in f32.
OPERATIONS = {70: (1024, 128), 75: (1024, 128), 80: (2048, 128), 90: (4096, 256),
              100: (8192, 256), 103: (8192, 256)}


def small_copy(gpu):
    """A simulated GPU of the model that reaches the same shares of its far lower peaks."""
    tensor, f32 = (gpu.sms * gpu.mhz * each / 1e6 for each in OPERATIONS.get(gpu.cc, (1024, 256)))
    built_slower = round(tensor / gpu.peak)
    share = min(1, gpu.tensor / gpu.peak)
    return {"name": gpu.name, "cc": gpu.cc, "max_clock_mhz": 1, "memory_mib": 48, "l2_kib": 8,
            "efficiency": share / built_slower,
            "efficiency_of": {"f32": gpu.f32 / f32, "f64": 0.8},
            "memory_efficiency": gpu.memory_gbs / (gpu.memory_mhz * gpu.bus_bits / 4e3),
            **gpu.more, "pcie_gen": 1, "pcie_card_gen": 1}
