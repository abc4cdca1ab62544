#include <iostream>

#include "evigate/pipeline.hpp"

int main() try {
  // With no judge, it must refuse.
  std::cout << name_of(evigate::Pipeline({}).check({.answer = "Yes."}).outcome) << '\n';
  return 0;
} catch (...) {
  return 1;
}
