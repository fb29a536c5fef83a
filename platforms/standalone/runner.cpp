#include "platforms/standalone/runner.h"

#include <fmt/format.h>

#include <algorithm>
#include <cstring>

#include "platforms/standalone/comparison.h"

namespace heddle::standalone {
namespace {

constexpr unsigned kRing = 0;

// The GPU has already logged the cause.
struct GpuFaulted {
  heddle_fault_code code;
};

std::string counted(uint64_t count, std::string_view one, std::string_view many) {
  return fmt::format("{} {}", count, count == 1 ? one : many);
}

// One testbench on one device.
class Run {
 public:
  Run(const Testbench& bench, heddle_device* device) : bench_(bench), device_(device) {}

  void execute() {
    load_module();
    for (const Buffer& buffer : bench_.buffers) addresses_.push_back(prepare(buffer));
    for (const Launch& launch : bench_.launches) start(launch);
    check(heddle_synchronize(device_), bench_.path);
  }

  Comparison judge(const Expectation& expectation) {
    const std::string actual = read(expectation, expectation.buffer);
    const Buffer& buffer = bench_.buffers[expectation.buffer];
    return expectation.same_as
               ? compare(expectation, buffer, actual, read(expectation, *expectation.same_as))
               : compare(expectation, buffer, actual, expectation.expected);
  }

 private:
  void check(heddle_result result, const std::string& place) const {
    if (result == HEDDLE_OK) return;
    if (result == HEDDLE_ERROR_FAULT) throw GpuFaulted{heddle_get_fault(device_).code};
    const std::string message = fmt::format("{}: {}", place, heddle_result_text(result));
    if (result == HEDDLE_ERROR_TIMEOUT) throw HostError(message);
    throw ConfigError(message);
  }

  void load_module() {
    std::vector<heddle_image> images;
    images.reserve(bench_.sources.size());
    for (const ptx::Source& source : bench_.sources) {
      images.push_back({source.text.data(), source.text.size(), source.name.c_str()});
    }
    check(heddle_load_module(device_, images.data(), images.size(), &module_), bench_.path);
  }

  uint64_t prepare(const Buffer& buffer) {
    const std::string place = fmt::format("{}: '{}'", buffer.place, buffer.name);
    uint64_t address = 0;
    if (buffer.is_variable) {
      check(heddle_find_variable(device_, module_, buffer.name.c_str(), &address, nullptr), place);
    } else {
      check(heddle_alloc(device_, buffer.bytes(), &address), place);
      // A testbench has no way to free it, so it is no leak.
      check(heddle_annotate(device_, HEDDLE_NOTE_BORROWED, address, buffer.bytes()), place);
    }
    if (!buffer.initial.empty()) {
      check(heddle_write(device_, kRing, address, buffer.initial.data(), buffer.bytes()), place);
    } else if (!buffer.is_variable) {
      check(heddle_fill(device_, kRing, address, 0, buffer.bytes()), place);
    }
    return address;
  }

  void start(const Launch& launch) {
    const std::string place = fmt::format("{}: cannot launch {}", launch.place, launch.kernel);
    const heddle_kernel* kernel = nullptr;
    check(heddle_find_kernel(device_, module_, launch.kernel.c_str(), &kernel), place);

    std::vector<Argument> arguments = launch.arguments;
    std::vector<const void*> values;
    for (Argument& argument : arguments) {
      for (const Argument::Pointer& pointer : argument.pointers) {
        std::memcpy(&argument.bytes[pointer.offset], &addresses_[pointer.buffer], sizeof(uint64_t));
      }
      values.push_back(argument.bytes.data());
    }
    heddle_launch_config config{.dynamic_shared_bytes = launch.dynamic_shared_bytes};
    std::copy(launch.grid.begin(), launch.grid.end(), config.grid);
    std::copy(launch.block.begin(), launch.block.end(), config.block);
    for (uint32_t i = 0; i < launch.repeat; ++i) {
      check(heddle_launch(device_, kRing, kernel, &config, values.data()), place);
    }
  }

  std::string read(const Expectation& expectation, size_t buffer) {
    const size_t element_bytes = bench_.buffers[buffer].type.bytes;
    std::string data(expectation.count * element_bytes, '\0');
    const uint64_t address = addresses_[buffer] + expectation.offset * element_bytes;
    check(heddle_read(device_, kRing, data.data(), address, data.size()), expectation.place);
    return data;
  }

  const Testbench& bench_;
  heddle_device* device_;
  heddle_module* module_ = nullptr;
  std::vector<uint64_t> addresses_;
};

}  // namespace

Verdict run_testbench(const Testbench& bench, Host& host) {
  std::string mismatches;
  uint64_t checked = 0;
  uint64_t wrong = 0;
  const auto failure = [&host] { return host.findings() > 0 ? kExitFindings : kExitFailed; };
  try {
    host.run([&](heddle_device* device) {
      Run run(bench, device);
      run.execute();
      for (const Expectation& expectation : bench.expectations) {
        const Comparison comparison = run.judge(expectation);
        mismatches += comparison.report;
        checked += expectation.count;
        wrong += comparison.wrong;
      }
    });
  } catch (const GpuFaulted& fault) {
    if (fault.code == HEDDLE_FAULT_CYCLE_LIMIT) {
      return {kExitCycleLimit, fmt::format("FAIL {}: it reached the cycle limit\n", bench.path)};
    }
    return {failure(), fmt::format("FAIL {}: a kernel faulted\n", bench.path)};
  }
  const std::string elements = counted(checked, "element", "elements");
  if (wrong > 0) {
    return {failure(),
            fmt::format("{}FAIL {}: {} of {} wrong\n", mismatches, bench.path, wrong, elements)};
  }
  if (host.findings() > 0) {
    return {kExitFindings, fmt::format("FAIL {}: {} from --check\n", bench.path,
                                       counted(host.findings(), "finding", "findings"))};
  }
  return {kExitSuccess, fmt::format("PASS {}: {}, {} cycles, {} checked\n", bench.path,
                                    counted(host.launches(), "launch", "launches"),
                                    host.kernel_cycles(), checked > 0 ? elements : "nothing")};
}

}  // namespace heddle::standalone
