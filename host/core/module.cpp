#include "core/module.hpp"

#include <dlfcn.h>
#include <fmt/format.h>
#include <link.h>

namespace bochner {
namespace {

std::filesystem::path find_binary_path() noexcept {
  Dl_info info{};
  link_map* self = nullptr;
  dladdr1(reinterpret_cast<const void*>(&find_binary_path), &info, reinterpret_cast<void**>(&self),
          RTLD_DL_LINKMAP);
  // l_name is empty for the main executable, and argv[0] need not be a path.
  std::error_code ignored;
  return std::filesystem::canonical(*self->l_name == '\0' ? "/proc/self/exe" : self->l_name,
                                    ignored);
}

/// Resolved at load time, since l_name may be relative and the working directory may change.
const std::filesystem::path binary_path = find_binary_path();

}  // namespace

const std::filesystem::path& get_binary_path() { return binary_path; }

std::filesystem::path find_module_path(std::string_view name) {
  namespace fs = std::filesystem;
  const fs::path binary_directory = binary_path.parent_path();
  for (const fs::path& directory :
       {binary_directory, binary_directory / BOCHNER_LIBRARIES_FROM_PROGRAMS}) {
    fs::path path = directory / fmt::format("libbochner_{}.so", name);
    if (std::error_code ignored; fs::exists(path, ignored)) {
      return path;
    }
  }
  return {};
}

void* load_module_entry(const std::filesystem::path& path, std::string_view name) {
  const std::string entry = fmt::format("bochner_{}_module", name);
  // Never closed: objects and exceptions that outlive a call point into the module.
  void* module = dlopen(path.c_str(), RTLD_NOW | RTLD_LOCAL);
  return module == nullptr ? nullptr : dlsym(module, entry.c_str());
}

}  // namespace bochner
