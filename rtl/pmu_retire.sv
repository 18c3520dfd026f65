// Registers the retire port and the time. Between groups next_ip_o, kernel_o and cr3_o keep
// describing where the core is.
module pmu_retire (
  input  logic           clk_i,
  input  logic           rst_ni,

  input  logic           valid_i,
  input  pmu_pkg::flow_e flow_i,
  input  pmu_pkg::ip_t   ip_i,
  input  logic [3:0]     count_i,
  input  logic [31:0]    lengths_i,
  input  pmu_pkg::ip_t   next_ip_i,
  input  logic [1:0]     next_cpl_i,
  input  logic [63:0]    data_i,
  input  logic [63:0]    tsc_i,

  output pmu_pkg::flow_e flow_o,     // FLOW_NONE when nothing retired
  output pmu_pkg::ip_t   ip_o,
  output logic [3:0]     count_o,    // 0 when nothing retired
  output logic [31:0]    lengths_o,
  output pmu_pkg::ip_t   next_ip_o,
  output logic           kernel_o,   // after the group
  output logic [63:0]    data_o,
  output logic [63:0]    cr3_o,
  output logic [63:0]    tsc_o
);
  always_ff @(posedge clk_i) begin
    tsc_o <= tsc_i;
    flow_o <= pmu_pkg::FLOW_NONE;
    count_o <= '0;
    if (!rst_ni) begin
      next_ip_o <= '0;
      kernel_o <= 1'b1;
      cr3_o <= '0;
    end else if (valid_i) begin
      flow_o <= flow_i;
      ip_o <= ip_i;
      count_o <= count_i;
      lengths_o <= lengths_i;
      next_ip_o <= next_ip_i;
      kernel_o <= next_cpl_i == 2'd0;
      data_o <= data_i;
      // The operand's top bit only says whether to keep the TLB (EN-4).
      if (flow_i == pmu_pkg::FLOW_MOV_CR3) cr3_o <= {1'b0, data_i[62:0]};
    end
  end
endmodule
