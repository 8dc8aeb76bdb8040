// The MPI module: the only code that is linked to MPI.
#include <mpi.h>

#include <algorithm>
#include <chrono>
#include <climits>
#include <cstdint>
#include <numeric>
#include <thread>

#include "bochner/error.hpp"
#include "distributed/transport.hpp"

namespace bochner {
namespace {

/// By default MPI ends the job itself, but the caller may have told it to return its errors.
void check_status(int status) {
  if (status != MPI_SUCCESS) {
    char text[MPI_MAX_ERROR_STRING] = {};
    int length = 0;
    MPI_Error_string(status, text, &length);
    throw Error(std::string("MPI failed: ") + text);
  }
}

/// MPI_Wait would spin on a core that this rank's workers, or another rank, could use.
void wait_for_request(MPI_Request& request) {
  using Clock = std::chrono::steady_clock;
  constexpr Clock::duration spin_duration = std::chrono::microseconds(200);
  constexpr Clock::duration max_sleep_duration = std::chrono::milliseconds(1);
  const Clock::time_point start = Clock::now();
  int is_done = 0;
  while (check_status(MPI_Test(&request, &is_done, MPI_STATUS_IGNORE)), is_done == 0) {
    const Clock::duration elapsed = Clock::now() - start;
    if (elapsed < spin_duration) {
      std::this_thread::yield();
    } else {
      std::this_thread::sleep_for(std::min(elapsed / 16, max_sleep_duration));
    }
  }
}

/// Collectives never match the caller's own sends and receives, so its communicator is not
/// duplicated.
class MpiTransport final : public Transport {
 public:
  explicit MpiTransport(MPI_Comm communicator) : communicator_(communicator) {
    check_status(MPI_Comm_rank(communicator, &rank_));
    check_status(MPI_Comm_size(communicator, &size_));
  }

  [[nodiscard]] int get_rank() const override { return rank_; }
  [[nodiscard]] int get_size() const override { return size_; }

  std::vector<std::string> all_gather(const std::string& payload) override {
    const std::int64_t payload_size = std::ssize(payload);
    std::vector<std::int64_t> sizes(size_);
    MPI_Request request = MPI_REQUEST_NULL;
    check_status(MPI_Iallgather(&payload_size, 1, MPI_INT64_T, sizes.data(), 1, MPI_INT64_T,
                                communicator_, &request));
    wait_for_request(request);
    const std::int64_t total = std::reduce(sizes.begin(), sizes.end());
    if (total > INT_MAX) {
      throw MemoryError("the ranks cannot exchange more than 2 GB at a time");
    }
    const std::vector<int> counts(sizes.begin(), sizes.end());
    std::vector<int> offsets(size_);
    std::exclusive_scan(counts.begin(), counts.end(), offsets.begin(), 0);
    std::string buffer(total, '\0');
    check_status(MPI_Iallgatherv(payload.data(), counts[rank_], MPI_BYTE, buffer.data(),
                                 counts.data(), offsets.data(), MPI_BYTE, communicator_, &request));
    wait_for_request(request);
    std::vector<std::string> parts(size_);
    for (int rank = 0; rank < size_; ++rank) {
      parts[rank] = buffer.substr(offsets[rank], counts[rank]);
    }
    return parts;
  }

 private:
  MPI_Comm communicator_;
  int rank_ = 0, size_ = 0;
};

int initialise_mpi() {
  int provided = 0;
  check_status(MPI_Init_thread(nullptr, nullptr, MPI_THREAD_FUNNELED, &provided));
  return MPI_Comm_c2f(MPI_COMM_WORLD);
}

void finalise_mpi() { MPI_Finalize(); }

std::unique_ptr<Transport> open_transport(int handle) {
  int is_initialised = 0;
  int is_finalised = 0;
  check_status(MPI_Initialized(&is_initialised));
  check_status(MPI_Finalized(&is_finalised));
  if (is_initialised == 0 || is_finalised != 0) {
    throw InputError(
        "a communicator needs a running MPI, and the same one that bochner was built with");
  }
  MPI_Comm communicator = MPI_Comm_f2c(handle);
  int is_intercommunicator = 0;
  if (communicator == MPI_Comm{} || communicator == MPI_COMM_NULL ||
      MPI_Comm_test_inter(communicator, &is_intercommunicator) != MPI_SUCCESS ||
      is_intercommunicator != 0) {
    throw InputError(std::to_string(handle) + " is not the Fortran handle of an intracommunicator");
  }
  return std::make_unique<MpiTransport>(communicator);
}

}  // namespace

extern "C" const MpiModule* bochner_mpi_module() {
  static constexpr MpiModule entry_points{initialise_mpi, finalise_mpi, open_transport};
  return &entry_points;
}

}  // namespace bochner
