#pragma once

#include <string>

#include "tools/report/run.h"

namespace heddle::report {

// Reads a profile or a statistics file, as far as it goes. Throws ReportError.
Run read_run(const std::string& path);

}  // namespace heddle::report
