#pragma once

#include <string>
#include <vector>

#include "heddle/observer.h"

namespace heddle {

// False for a pipe, a device or a link, which is written in place and only once.
bool is_replaceable_file(const std::string& path);

// Readers of a replaceable file never see part of it. `devices` is empty, or says on which GPU
// each kernel ran. Throws StatsFileError.
void write_stats_file(const std::string& path, const std::vector<KernelStatistics>& kernels,
                      const std::vector<unsigned>& devices = {});

}  // namespace heddle
