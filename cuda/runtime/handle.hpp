#pragma once

#include <memory>
#include <type_traits>

namespace bochner::gpu {

template <auto destroy>
struct Destroy {
  // A destructor cannot report a failure.
  void operator()(auto* handle) const noexcept { destroy(handle); }
};

/// Owns a handle of a C library.
template <class Pointer, auto destroy>
using Handle = std::unique_ptr<std::remove_pointer_t<Pointer>, Destroy<destroy>>;

}  // namespace bochner::gpu
