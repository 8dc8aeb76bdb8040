// The checks that precede a fit.
#pragma once

#include "bochner/fit.hpp"
#include "runtime/device_group.hpp"

namespace bochner {

/// Throws InputError for options that are invalid for every series.
void check_fit_options(const FitOptions& options);

/// The host memory of a fit, without the solver's workspace.
double estimate_host_bytes(std::size_t point_count, const FitOptions& options);

/// Sets the solver of one of a fit's problems.
void select_fit_solver(Problem& problem, Solver requested, const FitOptions& options,
                       DeviceGroup& devices, double batch_size);

/// Throws MemoryError if the fit of `data` exceeds the host's memory, and InputError if it would
/// take hours. `copy_count` ranks of this node hold the same fit.
void check_fit_resources(const Series& data, const FitOptions& options, DeviceGroup& devices,
                         int copy_count = 1);

}  // namespace bochner
