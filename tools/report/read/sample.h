// The parts of a `sample` record. Throws BadRecord for a place that the GPU does not have.
#pragma once

#include "tools/report/json.h"
#include "tools/report/run.h"

namespace heddle::report {

Shares read_sm_shares(const Field& sms, const GpuConfig& config);
Shares read_channel_shares(const Field& channels, const GpuConfig& config);
Latency read_latency(const Field& latency, const GpuConfig& config);

}  // namespace heddle::report
