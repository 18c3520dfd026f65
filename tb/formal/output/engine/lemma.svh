// A lemma for a generate loop, in which Yosys takes no label. The solver is much faster with one for
// each slot than with one for all.
// verilator lint_off DECLFILENAME
module lemma (
  input logic holds_i
);
  always_comb lemma_holds: assert (holds_i);
endmodule
// verilator lint_on DECLFILENAME
