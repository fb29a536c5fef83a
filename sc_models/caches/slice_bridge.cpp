#include "sc_models/caches/slice_bridge.h"

#include <algorithm>

namespace heddle {
namespace {

using Kind = blocks::SlicePayload::Kind;
using Operation = MemoryPayload::Operation;

static_assert(blocks::SlicePayload::kLineBytes == kLineBytes &&
              blocks::SlicePayload::kSystemAddress == kSystemAddress);

// The bytes of its line that a slice's transaction moves. If there are none, it has its status.
ByteMask bytes_of(tlm::tlm_generic_payload& outer) {
  const unsigned offset = outer.get_address() % kLineBytes;
  const unsigned length = outer.get_data_length();
  const uint8_t* const enables = outer.get_byte_enable_ptr();
  const unsigned width = outer.get_streaming_width();
  outer.set_response_status(tlm::TLM_OK_RESPONSE);
  if (length > kLineBytes - offset || (width != 0 && width < length))
    outer.set_response_status(tlm::TLM_BURST_ERROR_RESPONSE);
  if (enables != nullptr && outer.get_byte_enable_length() == 0)
    outer.set_response_status(tlm::TLM_BYTE_ENABLE_ERROR_RESPONSE);
  if (!outer.is_response_ok() || outer.get_command() == tlm::TLM_IGNORE_COMMAND) return 0;
  ByteMask bytes = 0;
  for (unsigned at = 0; at < length; ++at) {
    if (enables == nullptr || enables[at % outer.get_byte_enable_length()] != 0)
      bytes |= byte_range(offset + at, 1);
  }
  return bytes;
}

template <class Payload>
Payload& copy_attributes(const tlm::tlm_generic_payload& from, Payload& to) {
  prepare(to, from.get_command(), from.get_address(), from.get_data_ptr(), from.get_data_length());
  return to;
}

}  // namespace

SliceBridge::SliceBridge(const sc_core::sc_module_name& name, Machine& machine)
    : sc_module(name), memory("memory", machine, MemoryClient::kUngated), machine_(machine) {
  in.on_transport = [this](MemoryPayload& inner, sc_core::sc_time& delay) {
    call_slice(inner, delay);
  };
  in.on_debug = [this](MemoryPayload& inner) {
    Request request;
    return to_slice->transport_dbg(copy_attributes(inner, request));
  };
  in.on_dmi = [this](MemoryPayload& inner, tlm::tlm_dmi& dmi) {
    Request request;
    return !machine_.gate.is_timed() &&
           to_slice->get_direct_mem_ptr(copy_attributes(inner, request), dmi);
  };
  requests_.on_request = slice_.on_room = [this] { offer_requests(); };
  slice_.on_response = [this](blocks::SlicePayload& request) {
    take_response(static_cast<Request&>(request));
  };

  from_slice.on_transport = [this](tlm::tlm_generic_payload& outer, sc_core::sc_time& delay) {
    call_memory(outer, delay);
  };
  from_slice.on_debug = [this](tlm::tlm_generic_payload& outer) {
    MemoryPayload inner;
    return memory.socket->transport_dbg(copy_attributes(outer, inner));
  };
  from_slice.on_dmi = [this](tlm::tlm_generic_payload& outer, tlm::tlm_dmi& dmi) {
    MemoryPayload inner;
    return memory.socket->get_direct_mem_ptr(copy_attributes(outer, inner), dmi);
  };
  accesses_.on_request = memory.port.on_room = [this] { offer_accesses(); };
  // The slice holds nothing while pointers are out, so it need not hear of this.
  memory.on_withdrawal = [this] { in->invalidate_direct_mem_ptr(0, ~uint64_t{0}); };
  to_slice.on_invalidate = [this](uint64_t /*start*/, uint64_t /*end*/) { memory.on_withdrawal(); };
}

// For an atomic, or any non-blocking payload. `bytes` count from its address.
void SliceBridge::describe(Request& request, MemoryPayload& inner, ByteMask bytes) {
  const unsigned first = bytes != 0 ? first_byte(bytes) : 0;
  unsigned length = 0;
  request.enables.fill(TLM_BYTE_DISABLED);
  for_each_run(bytes, [&](unsigned start, unsigned count) {
    std::fill_n(&request.enables[start - first], count, TLM_BYTE_ENABLED);
    length = start + count - first;
  });
  request.inner = &inner;
  request.kind = inner.operation == Operation::kAtomic        ? Kind::kAtomic
                 : inner.operation == Operation::kFlushAll    ? Kind::kFlushAll
                 : inner.operation == Operation::kFlushSystem ? Kind::kFlushSystem
                                                              : Kind::kTransfer;
  const bool has_data = request.kind == Kind::kTransfer;
  prepare(request, has_data ? inner.get_command() : tlm::TLM_IGNORE_COMMAND,
          inner.get_address() + first, has_data ? &inner.line[first] : nullptr, length);
  const bool has_gaps = bytes != byte_range(first, length);
  request.set_byte_enable_ptr(has_gaps ? request.enables.data() : nullptr);
  request.set_byte_enable_length(has_gaps ? length : 0);
  request.may_cache = machine_.gate.is_timed() && !inner.bypasses_l2();
  request.update = nullptr;
  if (request.kind != Kind::kAtomic) return;
  request.update = [&inner, first, length](uint8_t* held) {
    LineData line{};
    std::copy_n(held, length, &line[first]);
    apply_atomics(inner, line);
    std::copy_n(&line[first], length, held);
  };
}

void SliceBridge::call_slice(MemoryPayload& inner, sc_core::sc_time& delay) {
  Request request;
  if (inner.operation == Operation::kAtomic) {
    describe(request, inner, inner.bytes);
    to_slice->b_transport(request, delay);
    return request.is_response_ok() ? inner.succeed()
                                    : inner.fail(MemoryPayload::Failure::kBusError);
  }
  for (unsigned done = 0, count = 0; done < inner.get_data_length(); done += count) {
    const uint64_t address = inner.get_address() + done;
    count = std::min<unsigned>(inner.get_data_length() - done, kLineBytes - address % kLineBytes);
    prepare(request, inner.get_command(), address, inner.get_data_ptr() + done, count);
    to_slice->b_transport(request, delay);
    if (!request.is_response_ok()) return inner.fail(MemoryPayload::Failure::kBusError);
  }
  inner.succeed();
}

void SliceBridge::offer_requests() {
  while (!requests_.empty() && slice_.backlog() == 0) {
    MemoryPayload& inner = requests_.pop();
    Request& request = pool_.take();
    describe(request, inner, inner.bytes);
    slice_.send(request);
  }
}

void SliceBridge::take_response(Request& request) {
  MemoryPayload& inner = *request.inner;
  if (inner.is_flush()) inner.set_address(request.get_address());
  request.is_response_ok() ? inner.succeed() : inner.fail(MemoryPayload::Failure::kBusError);
  request.release();
  requests_.respond(inner);
}

// At cycle level a blocking call waits for real traffic, so that a simple slice still meets DRAM.
void SliceBridge::call_memory(tlm::tlm_generic_payload& outer, sc_core::sc_time& delay) {
  const unsigned offset = outer.get_address() % kLineBytes;
  const bool is_timed = machine_.gate.is_timed();
  if (is_timed) wait(std::exchange(delay, sc_core::SC_ZERO_TIME));
  for_each_run(bytes_of(outer), [&](unsigned first, unsigned count) {
    MemoryPayload inner;
    prepare(inner, outer.get_command(), outer.get_address() - offset + first,
            outer.get_data_ptr() + (first - offset), count);
    if (is_timed) {
      memory.send(inner);
    } else {
      memory.socket->b_transport(inner, delay);
    }
    if (!inner.is_response_ok()) outer.set_response_status(tlm::TLM_GENERIC_ERROR_RESPONSE);
  });
}

void SliceBridge::offer_accesses() {
  while (!accesses_.empty() && memory.port.backlog() == 0) {
    tlm::tlm_generic_payload& outer = accesses_.pop();
    const ByteMask bytes = bytes_of(outer);
    if (bytes == 0) {
      early_answers_.push(0, &outer);
      continue;
    }
    const unsigned offset = outer.get_address() % kLineBytes;
    MemoryPayload& inner = memory.make_payload(*this);
    inner.prepare_line(Operation::kTransfer, outer.get_command(), outer.get_address() - offset,
                       bytes);
    inner.access = {};
    inner.tag = reinterpret_cast<uintptr_t>(&outer);
    if (outer.is_write())
      std::copy_n(outer.get_data_ptr(), outer.get_data_length(), &inner.line[offset]);
    memory.send_own(inner);
  }
}

void SliceBridge::completed(MemoryPayload& inner) {
  auto& outer = *reinterpret_cast<tlm::tlm_generic_payload*>(inner.tag);
  const unsigned offset = outer.get_address() % kLineBytes;
  if (!inner.is_response_ok()) {
    outer.set_response_status(tlm::TLM_GENERIC_ERROR_RESPONSE);
  } else if (outer.is_read()) {
    for_each_run(inner.bytes, [&](unsigned first, unsigned count) {
      std::copy_n(&inner.line[first], count, outer.get_data_ptr() + (first - offset));
    });
  }
  inner.release();
  accesses_.respond(outer);
}

}  // namespace heddle
