// The number of the mutant that is switched on in this run of the mutated RTL.
package mutant_pkg;
  import "DPI-C" function int mutant_number();

  int chosen = mutant_number();
endpackage
