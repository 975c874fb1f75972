# Mesa and torch's Triton each bring an LLVM, and the process crashes if Mesa's is loaded first.
import torchvision  # noqa: F401
