// Registers the events of each cycle (PMC-20, PMC-21).
module pmc_events (
  input  logic             clk_i,
  input  logic             halted_i,
  input  logic             may_assist_i,
  input  logic             kernel_i,    // ahead of this cycle's group
  input  pmc_pkg::count_t  tsc_i,
  input  pmc_pkg::count_t  last_tsc_i,  // at the last clock edge

  input  logic             valid_i,
  input  pmu_pkg::flow_e   flow_i,
  input  logic [3:0]       count_i,
  input  logic             mispredicted_i,

  output pmc_pkg::events_t events_o,
  output pmc_pkg::count_t  cycles_o,    // 1, plus the idle ones left out ahead; 0 while halted
  output logic             retired_o
);
  always_ff @(posedge clk_i) begin : sample
    logic branch;

    branch = valid_i && flow_i >= pmu_pkg::FLOW_NOT_TAKEN && flow_i <= pmu_pkg::FLOW_FAR;
    events_o <= {may_assist_i, kernel_i, 4'd0, 4'(branch && mispredicted_i), 4'(branch),
                 valid_i ? count_i : 4'd0, 4'd1};
    cycles_o <= halted_i ? '0 : tsc_i - last_tsc_i;
    retired_o <= valid_i;
  end
endmodule
