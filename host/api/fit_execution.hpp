// Performs a pipeline's requests on the devices of all ranks that share the pipeline.
#pragma once

#include "distributed/communicator.hpp"
#include "inference/pipeline.hpp"
#include "runtime/device_group.hpp"

namespace bochner {

/// Collective. Performs all predictions, and other requests for about `max_seconds`. Afterwards
/// each rank has all results, except the optimiser vectors of the other ranks' runs.
void execute_requests(Requests& requests, DeviceGroup& devices, Communicator& communicator,
                      double max_seconds);

/// Collective. Gives each rank the vectors of all runs, in Run::vectors.
void download_runs(std::span<const RunItem> runs, DeviceGroup& devices, Communicator& communicator);

}  // namespace bochner
