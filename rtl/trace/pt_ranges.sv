// SPDX-License-Identifier: MIT
// The RTIT_ADDRn registers, and whether an address lies in a filter or TraceStop range.
// Both ends belong to a range (EN-6).
module pt_ranges #(
  parameter int unsigned NumRanges = 4
) (
  input  logic         clk_i,
  input  logic         rst_ni,

  input  logic [2:0]   select_i,  // 2n for ADDRn_A, 2n + 1 for ADDRn_B
  input  logic         write_i,
  input  pmu_pkg::ip_t wdata_i,
  output pmu_pkg::ip_t rdata_o,

  input  logic [15:0]  cfg_i,
  input  pmu_pkg::ip_t ip_i,
  input  logic         moves_i,    // in the next cycle ip_i is...
  input  pmu_pkg::ip_t next_ip_i,  // ...this, which is compared a cycle early
  output logic         filtered_o,  // some range is a filter
  output logic         in_filter_o,
  output logic         in_stop_o
);
  localparam logic [3:0] CfgFilter = 4'd1;
  localparam logic [3:0] CfgStop = 4'd2;

  (* mem2reg *) logic [47:0] bound_q[8];

  assign rdata_o = bound_q[select_i];

  always_ff @(posedge clk_i) begin : update
    // verilator lint_off UNUSEDSIGNAL
    logic [47:0] ip;  // unused without a range
    // verilator lint_on UNUSEDSIGNAL

    ip = '0;
    {filtered_o, in_filter_o, in_stop_o} <= '0;
    if (cfg_i != '0) begin
      ip = moves_i ? next_ip_i : ip_i;
      for (int n = 0; n < $signed(NumRanges); n++) begin
        if (cfg_i[4*n+:4] == CfgFilter) filtered_o <= 1'b1;
        if (ip >= bound_q[2*n] && ip <= bound_q[2*n+1]) begin
          if (cfg_i[4*n+:4] == CfgFilter) in_filter_o <= 1'b1;
          if (cfg_i[4*n+:4] == CfgStop) in_stop_o <= 1'b1;
        end
      end
    end

    if (!rst_ni || write_i) begin
      for (int n = 0; n < 8; n++) begin
        if (!rst_ni || n / 2 >= $signed(NumRanges)) bound_q[n] <= '0;
        else if (select_i == 3'(n)) bound_q[n] <= wdata_i;
      end
    end
  end
endmodule
