#include <fmt/format.h>

#include <ostream>
#include <unordered_map>

#include "tlm_adapters/bridges/core.h"

namespace heddle::adapters {
namespace detail {
namespace {

class Tap : public PassThrough<> {
 public:
  Tap(const sc_core::sc_module_name& name, RecordSink sink, bool allow_dmi)
      : PassThrough(name), sink_(std::move(sink)), allow_dmi_(allow_dmi) {
    in.on_transport = [this](Payload& payload, sc_core::sc_time& delay) {
      begin(payload, delay, true);
      out->b_transport(payload, delay);
      end(payload, delay);
    };
    in.on_forward = [this](Payload& payload, tlm::tlm_phase& phase, sc_core::sc_time& delay) {
      const tlm::tlm_phase sent = phase;
      if (sent == tlm::BEGIN_REQ) begin(payload, delay, false);
      const tlm::tlm_sync_enum status = out->nb_transport_fw(payload, phase, delay);
      if (returns_response(sent, status, phase)) end(payload, delay);
      return status;
    };
    out.on_backward = [this](Payload& payload, tlm::tlm_phase& phase, sc_core::sc_time& delay) {
      if (phase == tlm::BEGIN_RESP) end(payload, delay);
      return in->nb_transport_bw(payload, phase, delay);
    };
    if (!allow_dmi) in.on_dmi = nullptr;
  }

 private:
  void begin(const Payload& payload, const sc_core::sc_time& delay, bool blocking) {
    open_[&payload] = {sc_core::sc_time_stamp() + delay,
                       {},
                       blocking,
                       payload.get_command(),
                       payload.get_address(),
                       &payload};
  }

  void end(Payload& payload, const sc_core::sc_time& delay) {
    const auto record = open_.extract(&payload);
    if (record.empty()) return;
    if (!allow_dmi_) payload.set_dmi_allowed(false);
    record.mapped().end = sc_core::sc_time_stamp() + delay;
    sink_(record.mapped());
  }

  RecordSink sink_;
  bool allow_dmi_;
  std::unordered_map<const Payload*, Record> open_;
};

}  // namespace

Core make_recorder(RecordSink sink, bool allow_dmi) {
  return make_core<Tap>(std::move(sink), allow_dmi);
}

}  // namespace detail

namespace {

constexpr unsigned kCsvSchema = 1;

// With "0x" before it, a spreadsheet takes no digits for a number. A disabled byte is "--".
std::string data_text(const tlm::tlm_generic_payload& payload) {
  if (!payload.is_write() && !(payload.is_read() && payload.is_response_ok())) return "";
  const uint8_t* const enables = payload.get_byte_enable_ptr();
  const unsigned period = enables != nullptr ? payload.get_byte_enable_length() : 0;
  std::string text = "0x";
  for (unsigned at = 0; at < payload.get_data_length(); ++at) {
    const bool enabled = period == 0 || enables[at % period] != 0;
    text += enabled ? fmt::format("{:02x}", payload.get_data_ptr()[at]) : "--";
  }
  return text;
}

}  // namespace

RecordSink csv_sink(std::ostream& stream) {
  stream << "schema,begin_ps,end_ps,transport,command,address,bytes,status,data\n";
  return [&stream](const Record& record) {
    constexpr std::array kCommands = {"read", "write", "ignore"};
    const tlm::tlm_generic_payload& payload = *record.payload;
    stream << fmt::format("{},{:.0f},{:.0f},{},{},{:#x},{},{},{}\n", kCsvSchema,
                          record.begin.to_seconds() * 1e12, record.end.to_seconds() * 1e12,
                          record.blocking ? "b" : "nb", kCommands[record.command], record.address,
                          payload.get_data_length(), payload.get_response_string(),
                          data_text(payload));
  };
}

}  // namespace heddle::adapters
