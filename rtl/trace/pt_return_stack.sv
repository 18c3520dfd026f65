// SPDX-License-Identifier: MIT
// The return addresses of the last 64 calls (RET-1). Clearing overrides a push or a pop.
module pt_return_stack (
  input  logic         clk_i,
  input  logic         rst_ni,
  input  logic         clear_i,
  input  logic         push_i,
  input  pmu_pkg::ip_t address_i,
  input  logic         pop_i,
  output logic         valid_o,
  output pmu_pkg::ip_t top_o
);
  (* ram_style = "block" *) logic [47:0] stack_q[64];
  logic [5:0] top_q;
  logic [6:0] depth_q;

  assign valid_o = depth_q != '0;
  assign top_o = stack_q[top_q];

  always_ff @(posedge clk_i) begin
    if (!rst_ni || clear_i) begin
      top_q <= '0;
      depth_q <= '0;
    end else begin
      if (push_i) stack_q[6'(top_q+6'd1)] <= address_i;
      top_q <= top_q + 6'(push_i) - 6'(pop_i);
      depth_q <= depth_q + 7'(push_i && !depth_q[6]) - 7'(pop_i);
    end
  end

`ifndef SYNTHESIS
  always_ff @(posedge clk_i) if (rst_ni) begin : checks
    a_depth_is_bounded: assert (depth_q <= 7'd64);
    a_no_pop_when_empty: assert (clear_i || !pop_i || valid_o && !push_i);
  end
`endif
endmodule
