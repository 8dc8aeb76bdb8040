#pragma once

namespace bochner::gpu {

/// Loads one kernel on the current GPU. Throws DeviceError if the module has neither machine code
/// for that GPU nor PTX that the driver can compile.
void check_kernels_load();

}  // namespace bochner::gpu
