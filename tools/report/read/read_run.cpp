#include "tools/report/read/read_run.h"

#include <fmt/core.h>

#include "tools/report/read/line_reader.h"
#include "tools/report/read/profile_reader.h"
#include "tools/report/text.h"

namespace heddle::report {
namespace {

constexpr uint64_t kSchema = 1;
constexpr const char* kForeign = "this is not a file that heddle run --profile or --stats wrote";

void check_schema(const Field& schema) {
  if (schema.integer() == kSchema) return;
  throw BadRecord(fmt::format("the file has schema {}, but this Heddle reads {}{}",
                              schema.integer(), kSchema,
                              schema.integer() > kSchema ? "; use a newer one" : ""));
}

// A profile's first line is a whole record that has a type.
bool starts_profile(const std::string& line) {
  bool has_type = false;
  try {
    parse_json({line}, [&](const Field& record) { has_type = record["type"].is_present(); });
  } catch (const BadRecord&) {
    return line.find("\"type\"") != std::string::npos;
  }
  return has_type;
}

void read_profile(LineReader& lines, Run& run) {
  ProfileReader reader(run);
  try {
    do {
      parse_json({lines.line()}, [&](const Field& record) {
        if (!run.config) {
          if (record["type"].text() != "run") throw BadRecord(kForeign);
          check_schema(record["schema"]);
        }
        reader.read(record);
      });
    } while (lines.next());
  } catch (const BadSyntax&) {
    if (lines.is_line_whole()) throw;
    run.is_cut_off = true;
  }
  reader.finish();
}

void read_statistics(LineReader& lines, Run& run) {
  RunBuilder builder(run);
  const auto add_kernel = [&](const Field& entry) {
    Kernel& kernel = run.kernels[builder.add_launch(entry)];
    const double cycles = add_result(kernel, entry);
    const Field start = entry["start_cycle"];
    builder.end_launch(kernel, read_shape(entry),
                       start.is_present() ? start.count() : run.elapsed.last_end(), cycles);
    if (entry["counters"].is_present())
      kernel.activity.total.add({cycles, builder.read_counters(entry["counters"])});
  };
  const auto on_number = [&](const std::string& key, const Field& number) {
    if (key == "schema") check_schema(number);
  };
  try {
    parse_json({lines.line(), [&] { return lines.next() ? &lines.line() : nullptr; }, on_number,
                "kernels", add_kernel},
               [&](const Field& whole) {
                 if (!whole["schema"].is_present() || !whole["kernels"].is_present())
                   throw BadRecord(kForeign);
                 check_schema(whole["schema"]);
                 if (whole["kernels"].size() != 0) throw BadRecord(kForeign);
               });
  } catch (const BadSyntax& error) {
    if (!error.ends_early()) throw;
    run.is_cut_off = true;
  }
  run.is_statistics = !run.is_cut_off || !run.kernels.empty();
}

}  // namespace

Run read_run(const std::string& path) {
  Run run{.path = printable(path)};
  LineReader lines(path);
  try {
    if (lines.next()) {
      const std::string& first = lines.line();
      if (first[first.find_first_not_of(" \t\r")] != '{') throw BadRecord(kForeign);
      starts_profile(first) ? read_profile(lines, run) : read_statistics(lines, run);
    } else if (!lines.is_truncated()) {
      throw BadRecord(kForeign);
    }
  } catch (const BadRecord& error) {
    lines.refuse(error.what());
  }
  run.is_cut_off |= lines.is_truncated();
  return run;
}

}  // namespace heddle::report
