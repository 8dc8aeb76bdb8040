#include "toeplitz/transforms.hpp"

namespace bochner::gpu {
namespace {

/// Far more than one series needs, but series of many different lengths keep adding plans.
constexpr std::size_t max_plan_count = 512;

void check_status(cufftResult status, std::string_view operation) {
  if (status != CUFFT_SUCCESS) {
    throw_cuda_error(operation, "cuFFT status " + std::to_string(status),
                     status == CUFFT_ALLOC_FAILED);
  }
}

cufftDoubleComplex* get_bins(toeplitz::Rows rows) {
  return reinterpret_cast<cufftDoubleComplex*>(rows.data);
}

}  // namespace

Transforms::Plan::Plan() { check_status(cufftCreate(&handle), "planning an FFT"); }

void Transforms::run_forward(toeplitz::Rows from, toeplitz::Rows to, int row_count, int size,
                             std::span<double> work) {
  const Shape shape{CUFFT_D2Z, size, from.stride, to.stride / 2,
                    Index{row_count} * from.slot_count};
  check_status(cufftExecD2Z(prepare_plan(shape, work), from.data, get_bins(to)), "running an FFT");
}

void Transforms::run_inverse(toeplitz::Rows from, toeplitz::Rows to, int row_count, int size,
                             std::span<double> work) {
  const Shape shape{CUFFT_Z2D, size, from.stride / 2, to.stride,
                    Index{row_count} * from.slot_count};
  check_status(cufftExecZ2D(prepare_plan(shape, work), get_bins(from), to.data), "running an FFT");
}

std::unique_ptr<Transforms::Plan> Transforms::make_plan(Shape shape) const {
  auto plan = std::make_unique<Plan>();
  check_status(cufftSetAutoAllocation(plan->handle, 0), "planning an FFT");
  check_status(cufftMakePlanMany64(plan->handle, 1, &shape.size, &shape.from_distance, 1,
                                   shape.from_distance, &shape.to_distance, 1, shape.to_distance,
                                   shape.type, shape.batch_size, &plan->work_bytes),
               "planning an FFT");
  check_status(cufftSetStream(plan->handle, context_.get_stream()), "planning an FFT");
  return plan;
}

cufftHandle Transforms::prepare_plan(const Shape& shape, std::span<double> work) {
  auto entry = plans_.find(shape);
  if (entry == plans_.end()) {
    if (plans_.size() == max_plan_count) {
      context_.get_transfers().synchronise();
      plans_.clear();
    }
    entry = plans_.emplace(shape, make_plan(shape)).first;
  }
  const Plan& plan = *entry->second;
  void* area = work.data();
  if (plan.work_bytes > work.size_bytes()) {
    area = larger_work_.reserve(plan.work_bytes);
  }
  check_status(cufftSetWorkArea(plan.handle, area), "running an FFT");
  return plan.handle;
}

}  // namespace bochner::gpu
