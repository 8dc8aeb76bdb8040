#include "distributed/transport.hpp"

#include <dlfcn.h>
#include <fmt/format.h>

#include "bochner/error.hpp"
#include "core/module.hpp"

namespace bochner {
namespace {

const MpiModule* load_mpi_module() {
  const std::filesystem::path path = find_module_path("mpi");
  if (path.empty()) {
    throw InputError("this build of bochner has no MPI: install MPI, and rebuild bochner");
  }
  void* entry = load_module_entry(path, "mpi");
  if (entry == nullptr) {
    throw Error(fmt::format("MPI cannot be loaded: {}", dlerror()));
  }
  return reinterpret_cast<decltype(&bochner_mpi_module)>(entry)();
}

}  // namespace

const MpiModule& get_mpi_module() {
  static const MpiModule* const module = load_mpi_module();
  return *module;
}

}  // namespace bochner
