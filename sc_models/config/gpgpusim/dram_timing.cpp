#include "sc_models/config/gpgpusim/dram_timing.h"

#include <algorithm>

#include "sc_models/config/gpgpusim/words.h"
#include "sc_models/config/spelling.h"

namespace heddle::gpgpusim {

DramTiming parse_dram_timing(const Option& option) {
  const std::vector<std::string> names = {"nbk", "CCD", "RRD",  "RCD", "RAS",    "RP",   "RC",
                                          "CL",  "WL",  "CDLR", "WR",  "nbkgrp", "CCDL", "RTPL"};
  constexpr size_t kBankGroupNames = 3;

  DramTiming timing;
  if (option.value.find('=') == std::string::npos) {
    const std::vector<uint64_t> numbers = option.list(names.size() - kBankGroupNames, names.size());
    for (size_t i = 0; i < numbers.size(); ++i) timing[names[i]] = numbers[i];
  } else {
    std::vector<std::string> words = split(option.value, "=:; ");
    std::erase(words, "");
    for (size_t i = 0; i < words.size(); i += 2) {
      if (std::find(names.begin(), names.end(), words[i]) == names.end()) {
        option.refuse(unknown_name("timing", words[i], names));
      }
      if (i + 1 == words.size()) option.refuse(words[i] + " needs a value");
      timing[words[i]] = option.natural(words[i + 1]);
    }
  }
  if (timing.contains("nbk") && timing["nbk"] == 0) option.refuse("nbk must be at least 1");
  return timing;
}

}  // namespace heddle::gpgpusim
