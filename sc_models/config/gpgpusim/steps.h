// The steps of a conversion, in their order. Each may use what the earlier ones have set.
#pragma once

#include "sc_models/config/gpgpusim/converter.h"

namespace heddle::gpgpusim {

void map_sm(Converter& converter);
void map_units(Converter& converter);
void map_crossbar(Converter& converter);
void map_dram(Converter& converter);
void map_caches(Converter& converter);
// Makes the values meet the rules between keys.
void fit_rules(Converter& converter);

}  // namespace heddle::gpgpusim
