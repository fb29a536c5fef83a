#pragma once

#include <string>
#include <vector>

#include "heddle/observer.h"

namespace heddle {

// Readers of a replaceable file never see part of it. `devices` is empty, or says on which GPU
// each kernel ran. Throws OutputError.
void write_stats_file(const std::string& path, const std::vector<KernelStatistics>& kernels,
                      const std::vector<unsigned>& devices = {});

}  // namespace heddle
