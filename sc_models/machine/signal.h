#pragma once

#include <functional>
#include <list>
#include <utility>
#include <vector>

namespace heddle {

// Tells subscribers of events. A publisher tests it first, so that an event that nobody wants costs
// one branch.
template <class Event>
class Signal {
 public:
#ifdef HEDDLE_WITHOUT_PROBES  // Only for measuring what those branches cost.
  explicit operator bool() const { return false; }
#else
  explicit operator bool() const { return __builtin_expect(!subscribers_.empty(), false); }
#endif

  void operator()(const Event& event) const {
    for (const auto& subscriber : subscribers_) subscriber(event);
  }

 private:
  friend class Subscriptions;
  std::list<std::function<void(const Event&)>> subscribers_;
};

// They last as long as this does, and the signals must outlast it.
class Subscriptions {
 public:
  Subscriptions() = default;
  ~Subscriptions() {
    for (const auto& cancel : cancellations_) cancel();
  }
  Subscriptions(const Subscriptions&) = delete;
  Subscriptions& operator=(const Subscriptions&) = delete;

  template <class Event, class Subscriber>
  void add(Signal<Event>& signal, Subscriber subscriber) {
    const auto entry =
        signal.subscribers_.emplace(signal.subscribers_.end(), std::move(subscriber));
    cancellations_.emplace_back([&signal, entry] { signal.subscribers_.erase(entry); });
  }

  template <class Event, class Object>
  void add(Signal<Event>& signal, Object* object, void (Object::*member)(const Event&)) {
    add(signal, [object, member](const Event& event) { (object->*member)(event); });
  }

 private:
  std::vector<std::function<void()>> cancellations_;
};

}  // namespace heddle
