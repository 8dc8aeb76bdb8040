// For a program that has no MPI calls of its own: see docs/clusters.md.
#pragma once

#include <functional>
#include <memory>
#include <optional>

#include "bochner/api.h"

namespace BOCHNER_API bochner {

class Transport;

/// Initialises MPI, and finalises it on destruction once all ranks have arrived there.
class MpiSession {
 public:
  /// Throws InputError if this build has no MPI, and Error if MPI cannot be loaded.
  MpiSession();
  MpiSession(const MpiSession&) = delete;
  MpiSession& operator=(const MpiSession&) = delete;
  ~MpiSession();

  /// The Fortran handle of MPI_COMM_WORLD, for FitOptions::communicator.
  [[nodiscard]] int get_communicator() const { return communicator_; }
  [[nodiscard]] int get_rank() const;

 private:
  int communicator_;
  std::unique_ptr<Transport> transport_;
};

/// Calls `body` on each rank of `communicator`, or just calls it if there is none. If it throws on
/// any rank, all ranks throw that error, even those that are waiting in a collective fit.
void run_collective(std::optional<int> communicator, const std::function<void()>& body);

}  // namespace BOCHNER_API bochner
