#pragma once

#include <list>
#include <string>
#include <unordered_map>
#include <vector>

namespace heddle::cuda {

// The device code of one translation unit or, with -rdc, of one whole link.
struct Binary {
  struct ManagedVariable {
    void** host_pointer;
    std::string name;
  };

  const void* wrapper;
  std::string name;  // Of the executable or library.
  std::vector<ManagedVariable> managed_variables;
  std::vector<const void*> keys;  // Of its symbols.
};

// A kernel or a variable.
struct Symbol {
  const void* key;  // The address by which host code knows it.
  Binary* binary;
  std::string name;
  bool is_kernel;
};

// What the program's constructors have announced. Nothing here needs the GPU.
class Registry {
 public:
  Binary& add_binary(const void* wrapper, std::string name);
  void add_symbol(Binary& binary, const void* key, const char* name, bool is_kernel);
  void add_managed_variable(Binary& binary, void** host_pointer, const char* name);
  void remove(const Binary& binary);

  const Symbol* find(const void* key) const;
  const std::list<Binary>& binaries() const { return binaries_; }

 private:
  std::list<Binary> binaries_;
  // Several binaries may register one template's instance. The first that remains serves.
  std::unordered_map<const void*, std::list<Symbol>> symbols_;
};

}  // namespace heddle::cuda
