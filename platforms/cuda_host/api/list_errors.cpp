// CMake runs this, and it writes the toolkit's name and description of each error as rows of a
// table. Programs print and compare those texts, so they must be the same under Heddle.
#include <cuda_runtime_api.h>

#include <fstream>
#include <iomanip>
#include <string_view>

int main(int argc, char** argv) {
  if (argc != 2) return 2;
  std::ofstream table(argv[1]);
  for (int code = cudaSuccess; code <= cudaErrorApiFailureBase; ++code) {
    const auto error = static_cast<cudaError_t>(code);
    const std::string_view name = cudaGetErrorName(error);
    if (!name.starts_with("cuda")) continue;
    table << '{' << code << ", " << std::quoted(name) << ", "
          << std::quoted(cudaGetErrorString(error)) << "},\n";
  }
  table.close();
  return table ? 0 : 1;
}
