#include "sc_models/debugger/thread_view.h"

#include <algorithm>

#include "ptx_frontend/exec/region.h"
#include "ptx_frontend/exec/request.h"
#include "ptx_frontend/exec/touches.h"

namespace heddle::debug {
namespace {

using ptx::Storage;

uint64_t read_cell(const uint8_t* row, Storage storage, unsigned lane) {
  if (storage == Storage::kWide) return reinterpret_cast<const uint64_t*>(row)[lane];
  const auto* const words = reinterpret_cast<const uint32_t*>(row);
  return storage == Storage::kWord ? words[lane] : *words >> lane & 1;
}

}  // namespace

ThreadView::ThreadView(const RunningKernel& kernel, const ThreadId& thread, const ThreadPath& where,
                       GlobalMemory& global)
    : kernel_(kernel), global_(global), warp_(where.warp), lane_(thread.thread % ptx::kLanes) {
  launch = &kernel.grid.launch();
  index = thread.thread;
  placement = warp_ != nullptr ? *warp_->context().placement : ptx::Placement{thread.block};
  if (warp_ == nullptr) calls.emplace_back();
  const ptx::Op* op = where.path.op;
  for (ptx::Warp::Frame* frame = where.path.frame; frame != nullptr; frame = frame->caller) {
    frames_.push_back(frame);
    calls.push_back({kernel.position_of(op), frame->stack.variables});
    op = frame->call;
  }
}

Viewpoint ThreadView::viewpoint(size_t frame) {
  return {*this, this, &kernel_.symbols, frame + kernel_.hidden_scopes(calls[0].position)};
}

std::vector<Frame> ThreadView::stack() {
  std::vector<Frame> frames = stack_of(*this, kernel_.symbols);
  frames.erase(frames.begin(), frames.begin() + viewpoint().frame);
  return frames;
}

uint32_t ThreadView::first_own_frame() const {
  const size_t hidden = kernel_.hidden_scopes(calls[0].position);
  size_t frame = 0;
  for (const Call& call : calls) {
    for (const Scope& scope : kernel_.symbols.scopes(call.position)) {
      if (frame >= hidden && !scope.is_library) return frame - hidden;
      ++frame;
    }
  }
  return 0;
}

const ptx::Context& ThreadView::context() const {
  if (warp_ == nullptr) throw Error("the thread has not started");
  return warp_->context();
}

uint8_t* ThreadView::shared_at(uint64_t address, size_t bytes) const {
  const uint64_t offset = address - ptx::kSharedWindow;
  if (offset + bytes > context().shared_bytes) cannot_access(address);
  return context().shared + offset;
}

template <class Byte, class Move>
void ThreadView::for_each_local_word(uint64_t address, std::span<Byte> bytes, Move move) const {
  const uint64_t start = address - ptx::kLocalWindow;
  if (start + bytes.size() > launch->stack_bytes) cannot_access(address);
  for (size_t done = 0, count = 0; done < bytes.size(); done += count) {
    count = std::min<uint64_t>(bytes.size() - done, 4 - (start + done) % 4);
    move(context().local_memory + ptx::local_offset(start + done, lane_),
         bytes.subspan(done, count));
  }
}

void ThreadView::read(uint64_t address, std::span<uint8_t> bytes) {
  const ptx::Space space = ptx::space_of_generic(address);
  if (space == ptx::Space::kShared) {
    std::copy_n(shared_at(address, bytes.size()), bytes.size(), bytes.begin());
  } else if (space == ptx::Space::kLocal) {
    for_each_local_word(address, bytes,
                        std::bind_front(&GlobalMemory::read_private, &global_, placement.sm));
  } else if (address - launch->parameter_address < launch->parameters.size()) {
    global_.read_private(placement.sm, address, bytes);
  } else {
    global_.read(address, bytes);
  }
}

void ThreadView::write(uint64_t address, std::span<const uint8_t> bytes) {
  const ptx::Space space = ptx::space_of_generic(address);
  if (space == ptx::Space::kShared) {
    std::ranges::copy(bytes, shared_at(address, bytes.size()));
  } else if (space == ptx::Space::kLocal) {
    for_each_local_word(address, bytes, std::bind_front(&Memory::write, &global_));
  } else {
    global_.write(address, bytes);
  }
}

// The access in flight that will fill this register, if any.
const AccessInFlight* ThreadView::load_of(size_t call, uint32_t offset) {
  const ptx::Context& registers = context();
  if (!kernel_.is_timed) return nullptr;
  for (const AccessInFlight& entry : global_.in_flight(placement.sm)) {
    if (entry.access->frame != frames_[call]) continue;
    const bool is_image = entry.step->kind == ptx::StepKind::kImage;
    const ptx::LaneMask lanes = is_image                   ? entry.unperformed
                                : entry.step->returns_data ? entry.access->request.lanes
                                                           : 0;
    const ptx::Op& op = *entry.access->op;
    const std::span results(is_image ? registers.list_of(op) : op.operands.data(),
                            entry.step->result_count);
    if ((lanes >> lane_ & 1) != 0 &&
        std::ranges::find(results, offset, &ptx::Slot::offset) != results.end())
      return &entry;
  }
  return nullptr;
}

uint64_t ThreadView::read_register(size_t call, uint32_t offset, Storage storage) {
  const AccessInFlight* const load = load_of(call, offset);
  if (load == nullptr) return read_cell(frames_[call]->registers.data() + offset, storage, lane_);

  ptx::MemoryRequest request;
  request.data[lane_] = global_.result_of(*load, lane_);
  ptx::Rows rows(frames_[call]->function->register_bytes);
  ptx::Context scratch;
  scratch.banks[static_cast<size_t>(ptx::Bank::kFrame)] = rows.data();
  ptx::write_results(*load->access->op, scratch, request, 1U << lane_);
  return read_cell(rows.data() + offset, storage, lane_);
}

void ThreadView::write_register(size_t call, uint32_t offset, Storage storage, uint64_t value) {
  if (load_of(call, offset) != nullptr)
    throw Error("A load is on its way to that register. Step once, and assign again.");
  uint8_t* const row = frames_[call]->registers.data() + offset;
  auto* const words = reinterpret_cast<uint32_t*>(row);
  if (storage == Storage::kWide) {
    reinterpret_cast<uint64_t*>(row)[lane_] = value;
  } else if (storage == Storage::kWord) {
    words[lane_] = value;
  } else {
    *words = (*words & ~(1U << lane_)) | (value != 0 ? 1U << lane_ : 0);
  }
}

}  // namespace heddle::debug
