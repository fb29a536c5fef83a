// The forms in which programs hand over device code.
#pragma once

#include <string>
#include <string_view>
#include <vector>

namespace heddle::cuda {

// PTX text, or one fatbin container.
struct Image {
  std::string name;
  std::string bytes;
};

// From PTX that ends in a NUL, a fatbin, nvcc's wrapper around one, or the result of pack().
// All three say on stderr why they refuse a cubin or a damaged fatbin.
std::vector<Image> images_at(const void* data, const std::string& name);
// The same for bytes of a known size, which may also be an object file or an executable.
std::vector<Image> images_in(std::string_view bytes, const std::string& name);
std::vector<Image> images_in_file(const char* path);

// What linking gives a program in place of a cubin. It may be saved, and loaded by another process.
std::string pack(const std::vector<Image>& images);

std::vector<std::string> kernel_names(const std::vector<Image>& images, unsigned capability);

}  // namespace heddle::cuda
