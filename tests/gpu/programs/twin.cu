// features.cu has a kernel of the same name in its own anonymous namespace.
namespace {
__global__ void twin() {}
}  // namespace

void LaunchOtherTwin() { twin<<<1, 1>>>(); }
