#include "bochner/mpi.hpp"

#include "distributed/communicator.hpp"

namespace bochner {

MpiSession::MpiSession()
    : communicator_(get_mpi_module().initialise()), transport_(make_transport(communicator_)) {}

MpiSession::~MpiSession() {
  // A launcher kills all ranks when one exits with an error, so wait until rank 0 has printed it.
  transport_->all_gather("");
  get_mpi_module().finalise();
}

int MpiSession::get_rank() const { return transport_->get_rank(); }

void run_collective(std::optional<int> communicator, const std::function<void()>& body) {
  const auto transport = make_transport(communicator);
  Communicator(transport.get()).run_collective(body);
}

}  // namespace bochner
