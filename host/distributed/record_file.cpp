#include "distributed/record_file.hpp"

#include <unistd.h>

#include <array>
#include <cerrno>
#include <cstdio>
#include <fstream>
#include <memory>
#include <system_error>

namespace bochner {
namespace {

namespace fs = std::filesystem;

struct Header {
  std::array<char, 4> magic = {'B', 'C', 'K', 'P'};
  std::uint32_t version = RecordFile::format_version;
  std::uint64_t size;
  wire::Digest checksum;

  bool operator==(const Header&) const = default;
};

Header make_header(const wire::Bytes& record, wire::Digest previous) {
  return {.size = record.size(),
          .checksum = wire::digest(previous, std::hash<wire::Bytes>()(record))};
}

[[noreturn]] void throw_write_error(const fs::path& path, std::error_code cause) {
  throw Error("cannot write " + path.string() + ": " + cause.message());
}

}  // namespace

std::uint64_t RecordFile::get_size() const {
  std::error_code error;
  const std::uintmax_t bytes = fs::file_size(path_, error);
  return error ? 0 : bytes;
}

std::optional<wire::Bytes> RecordFile::read() {
  std::ifstream file(path_, std::ios::binary);
  Header header{};
  file.seekg(static_cast<std::streamoff>(offset_));
  if (!file.read(reinterpret_cast<char*>(&header), sizeof header) || header.size > get_size()) {
    return std::nullopt;
  }
  wire::Bytes record(header.size, '\0');
  if (!file.read(record.data(), std::ssize(record)) || header != make_header(record, checksum_)) {
    return std::nullopt;
  }
  offset_ += sizeof header + record.size();
  checksum_ = header.checksum;
  return record;
}

void RecordFile::write(const wire::Bytes& record) {
  std::error_code error;
  fs::create_directories(path_.parent_path(), error);
  if (error) {
    throw_write_error(path_, error);
  }
  const Header header = make_header(record, checksum_);
  const auto close_file = [](std::FILE* stream) { std::fclose(stream); };
  const std::unique_ptr<std::FILE, decltype(close_file)> file(std::fopen(path_.c_str(), "abe"));
  if (!file || ftruncate(fileno(file.get()), static_cast<off_t>(offset_)) != 0 ||
      std::fwrite(&header, sizeof header, 1, file.get()) != 1 ||
      std::fwrite(record.data(), 1, record.size(), file.get()) != record.size() ||
      std::fflush(file.get()) != 0 || fsync(fileno(file.get())) != 0) {
    throw_write_error(path_, {errno, std::generic_category()});
  }
  offset_ += sizeof header + record.size();
  checksum_ = header.checksum;
}

void RecordFile::replace(const wire::Bytes& record) const {
  RecordFile temporary(fs::path(path_).concat(".new"), checksum_);
  temporary.write(record);
  std::error_code error;
  fs::rename(temporary.path_, path_, error);
  if (error) {
    throw_write_error(path_, error);
  }
}

}  // namespace bochner
