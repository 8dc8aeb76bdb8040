#pragma once

#include <cstdint>
#include <filesystem>
#include <optional>

#include "core/serialisation.hpp"

namespace bochner {

/// An append-only sequence of records. Each has the format version and a checksum of itself and all
/// earlier records, so after a kill, a full disk or corruption every readable record is intact.
class RecordFile {
 public:
  static constexpr std::uint32_t format_version = 2;

  /// Records that were written with another `checksum_seed` cannot be read.
  RecordFile(std::filesystem::path path, wire::Digest checksum_seed)
      : path_(std::move(path)), checksum_(checksum_seed) {}

  /// The next record, unless it is missing or corrupt.
  std::optional<wire::Bytes> read();
  /// Truncates the file after the last record that was read or written, appends `record` and
  /// synchronises it to disk. Creates missing directories. Throws Error.
  void write(const wire::Bytes& record);
  /// Atomically replaces the whole file by one record. Throws Error.
  void replace(const wire::Bytes& record) const;

  [[nodiscard]] bool has_unread_bytes() const { return get_size() > offset_; }

 private:
  [[nodiscard]] std::uint64_t get_size() const;

  std::filesystem::path path_;
  wire::Digest checksum_;
  std::uint64_t offset_ = 0;
};

}  // namespace bochner
