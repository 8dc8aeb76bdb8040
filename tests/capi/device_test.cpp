// The caller's GPU, stream and device memory.
#ifdef BOCHNER_CUDA
#include <cuda_runtime_api.h>

#include <thread>

#include "capi/client.hpp"
#include "cuda/gpu_solver.hpp"
#include "io/scratch.hpp"

namespace bochner::test {
namespace {

void expect_cuda_success(cudaError_t status) { EXPECT_EQ(status, cudaSuccess); }

int get_current_device() {
  int device = -1;
  expect_cuda_success(cudaGetDevice(&device));
  return device;
}

/// An array in the current GPU's memory, filled and read in the order of a stream.
template <class T>
class DeviceArray {
 public:
  DeviceArray(const std::vector<T>& values, cudaStream_t stream)
      : size_(values.size()), stream_(stream) {
    expect_cuda_success(cudaMalloc(&memory_, size_ * sizeof(T)));
    expect_cuda_success(
        cudaMemcpyAsync(memory_, values.data(), size_ * sizeof(T), cudaMemcpyDefault, stream));
  }
  DeviceArray(const DeviceArray&) = delete;
  DeviceArray& operator=(const DeviceArray&) = delete;
  ~DeviceArray() { cudaFree(memory_); }

  [[nodiscard]] std::span<T> span() const { return {static_cast<T*>(memory_), size_}; }
  [[nodiscard]] std::vector<T> read() const {
    std::vector<T> values(size_);
    expect_cuda_success(
        cudaMemcpyAsync(values.data(), memory_, size_ * sizeof(T), cudaMemcpyDefault, stream_));
    expect_cuda_success(cudaStreamSynchronize(stream_));
    return values;
  }

 private:
  void* memory_ = nullptr;
  std::size_t size_;
  cudaStream_t stream_;
};

class DeviceGuest : public GpuSolver<Solver::automatic> {
 protected:
  static void expect_cpu_from_device_memory(const Series& series, Solver solver,
                                            cudaStream_t stream) {
    constexpr int sets = 5;
    const char* text = "sm(2)+poly(1)+matern32";
    const Kernel kernel = draw_parameters(text, series).kernel;
    std::vector<double> batch = draw_batch(text, series, sets);
    batch[kernel.parameter_count() + Kernel::noise_index] = -1;
    Likelihood likelihood(series, kernel,
                          {.device = Device::cuda, .solver = solver, .stream = stream});
    const DeviceArray parameters(batch, stream);
    const DeviceArray gradient(batch, stream);
    const DeviceArray nll(std::vector<double>(sets), stream);
    const DeviceArray status(std::vector(sets, Status::inaccurate), stream);
    likelihood.evaluate_on_device(parameters.span(), {nll.span(), gradient.span(), status.span()});
    const Evaluations actual{status.read(), nll.read(), gradient.read(), {}};
    for (int set = 0; set < sets; ++set) {
      expect_cpu_item(series, kernel, batch, actual, set);
    }
    EXPECT_EQ(actual.nll[1], HUGE_VAL);
    EXPECT_TRUE(std::isnan(actual.gradient[kernel.parameter_count()]));
    EXPECT_THAT([&] { likelihood.evaluate_on_device(batch, {nll.span()}); }, refuses("pointer"));
  }
};

TEST_P(DeviceGuest, DevicePointersFollowTheDefaultStream) {
  expect_cpu_from_device_memory(make_uneven_series(30), Solver::dense, nullptr);
}

TEST_P(DeviceGuest, DevicePointersFollowTheCallersStreamWhichSurvives) {
  cudaStream_t stream = nullptr;
  expect_cuda_success(cudaStreamCreateWithFlags(&stream, cudaStreamNonBlocking));
  expect_cpu_from_device_memory(make_even_series(40, {7}), Solver::toeplitz, stream);
  expect_cpu_from_device_memory(make_uneven_series(140), Solver::dense, stream);
  expect_cuda_success(cudaStreamDestroy(stream));
}

TEST_P(DeviceGuest, ThePerThreadStreamOrdersCallsFromDifferentThreads) {
  const Series series = make_uneven_series(30);
  const Kernel kernel = Kernel::parse("sm(1)");
  const std::vector<double> batch = draw_batch("sm(1)", series, 2);
  Likelihood likelihood(series, kernel, {.device = Device::cuda, .stream = cudaStreamPerThread});
  const DeviceArray parameters(batch, cudaStreamPerThread);
  const DeviceArray first_nll(std::vector<double>(2), cudaStreamPerThread);
  const DeviceArray second_nll(std::vector<double>(2), cudaStreamPerThread);
  likelihood.evaluate_on_device(parameters.span(), {first_nll.span()});
  std::vector<double> actual;
  std::jthread([&] {
    likelihood.evaluate_on_device(parameters.span(), {second_nll.span()});
    actual = second_nll.read();
  }).join();
  EXPECT_EQ(first_nll.read(), actual);
  EXPECT_THAT(actual,
              testing::Pointwise(testing::DoubleNear(1e-9),
                                 Likelihood(series, kernel, cpu_dense).evaluate(batch).nll));
}

TEST_P(DeviceGuest, AnEarlierErrorOfTheCallerIsNeitherReportedNorCleared) {
  void* memory = nullptr;
  ASSERT_EQ(cudaMalloc(&memory, std::size_t{1} << 50), cudaErrorMemoryAllocation);
  expect_cpu(make_uneven_series(20), "sm(1)", 2);
  EXPECT_EQ(cudaGetLastError(), cudaErrorMemoryAllocation);
}

TEST_P(DeviceGuest, TheCInterfaceTakesDevicePointers) {
  const auto likelihood =
      make_likelihood(make_sine_series(20), make_quick_settings({{"device", "cuda"}}));
  const DeviceArray<double> parameters({0, 0.01, 0.5, 1 / 16.0, 0.001}, nullptr);
  const DeviceArray<double> nll({0.0}, nullptr);
  expect_ok(bochner_likelihood_evaluate_on_device(likelihood, 1, parameters.span().data(),
                                                  nll.span().data(), nullptr, nullptr));
  EXPECT_NEAR(nll.read()[0], evaluate_frequency_scan(likelihood)[0], 1e-9);
}

/// With two GPUs, the named one is not the current one.
TEST_P(DeviceGuest, APlanStaysOnItsGpuAndLeavesTheCurrentOne) {
  const int last = static_cast<int>(devices().size()) - 2;
  const auto series = make_sine_series(20);
  const auto settings = make_quick_settings({{"device", "cuda"},
                                             {"gpus", std::to_string(last).c_str()},
                                             {"kernel", "sm(1)"},
                                             {"inference", "ml"},
                                             {"evaluations", "10"}});
  auto likelihood = make_likelihood(series, settings);
  const std::vector<double> scanned = evaluate_frequency_scan(likelihood);
  EXPECT_EQ(compute_forecast_means(series, settings).size(), 5);
  EXPECT_EQ(get_current_device(), 0);
  std::jthread([&] {
    EXPECT_EQ(evaluate_frequency_scan(likelihood), scanned);
    likelihood.reset();
    EXPECT_EQ(get_current_device(), 0);
  }).join();

  const ComputeOptions beyond{.device = Device::cuda, .gpus = {last + 1}};
  EXPECT_THAT([&] { Likelihood(make_even_series(9), Kernel::parse("rbf"), beyond); },
              refuses("there is no GPU"));
}

INSTANTIATE_TEST_SUITE_P(Devices, DeviceGuest, testing::Values(Device::cuda),
                         [](const auto& /*device*/) { return "cuda"; });

}  // namespace
}  // namespace bochner::test
#endif
