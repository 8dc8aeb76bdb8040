// The only operation that ranks need of MPI, and the module that provides it.
#pragma once

#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "bochner/api.h"

namespace bochner {

class Transport {
 public:
  virtual ~Transport() = default;
  [[nodiscard]] virtual int get_rank() const = 0;
  [[nodiscard]] virtual int get_size() const = 0;
  /// Collective. Each rank's payload, in rank order.
  virtual std::vector<std::string> all_gather(const std::string& payload) = 0;
};

/// The entry points of the MPI module, which is loaded on demand. Communicators are Fortran
/// handles.
struct MpiModule {
  /// Returns MPI_COMM_WORLD.
  int (*initialise)();
  void (*finalise)();
  /// Throws InputError unless MPI is running and `communicator` is an intracommunicator.
  std::unique_ptr<Transport> (*open_transport)(int communicator);
};

extern "C" BOCHNER_API const MpiModule* bochner_mpi_module();

/// Throws InputError if this build has no MPI, and Error if the module cannot be loaded.
const MpiModule& get_mpi_module();

/// Null without a communicator.
inline std::unique_ptr<Transport> make_transport(std::optional<int> communicator) {
  return communicator ? get_mpi_module().open_transport(*communicator) : nullptr;
}

}  // namespace bochner
