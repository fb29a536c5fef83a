#pragma once

#include <fmt/format.h>
#include <gmock/gmock.h>

#include <string>

#include "heddle/gpu_config.h"
#include "scratch_folder.h"

namespace heddle::test {

class GpgpusimFile : public testing::Test {
 protected:
  // Whatever loads must be a valid machine, and must survive the way through TOML.
  GpuConfig load(const std::string& text) const {
    GpuConfig config = GpuConfig::from_file(folder_.write("gpgpusim.config", text));
    EXPECT_NO_THROW(config.validate()) << text;
    EXPECT_EQ(keys_of(GpuConfig::from_toml(config.to_toml(), "converted")), keys_of(config));
    return config;
  }

  void expect_refused(const std::string& text, int line, const std::string& cause,
                      const std::string& file = "gpgpusim.config") const {
    const std::string place = fmt::format("{}:{}: ", folder_.path(file), line);
    EXPECT_THAT([&] { load(text); }, testing::ThrowsMessage<ConfigError>(testing::AllOf(
                                         testing::StartsWith(place), testing::HasSubstr(cause))))
        << text;
  }

  static std::string keys_of(GpuConfig config) {
    config.conversion = {};
    return config.to_toml();
  }

  ScratchFolder folder_;
};

}  // namespace heddle::test
