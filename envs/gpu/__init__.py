"""Games on a GPU, and the CUDA graphs that they and the learners use. Imports PyTorch."""
