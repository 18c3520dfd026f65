// SPDX-License-Identifier: MIT
// Turns the MSR port into a one-cycle access to all blocks, and gathers their answer.
// An address that no block claims faults. busy_i holds the answer back.
module pmu_msr_port (
  input  logic              clk_i,
  input  logic              rst_ni,
  output logic              busy_o,  // the clock may be gated unless this or valid_i

  input  logic              valid_i,
  input  logic              write_i,
  input  logic              rdpmc_i,
  input  logic              pce_i,
  input  logic [31:0]       addr_i,
  input  logic [63:0]       wdata_i,
  output logic              done_o,
  output logic              fault_o,
  output logic [63:0]       rdata_o,

  output pmu_pkg::msr_req_t req_o,
  output logic [63:0]       req_wdata_o,
  input  logic              accept_i,  // a block owns the address and the access is legal
  input  logic [63:0]       rdata_i,
  input  logic              busy_i
);
  logic waiting_q;

  assign busy_o = req_o.read || req_o.write || req_o.rdpmc || waiting_q || done_o;

  always_ff @(posedge clk_i) begin
    done_o <= 1'b0;
    if (!rst_ni) begin
      req_o <= '0;
      waiting_q <= 1'b0;
    end else if (valid_i) begin
      req_o <= {pce_i, rdpmc_i, !write_i && !rdpmc_i, write_i, addr_i};
      req_wdata_o <= wdata_i;
    end else if (req_o.read || req_o.write || req_o.rdpmc) begin
      req_o <= '0;
      fault_o <= !accept_i;
      rdata_o <= req_o.write ? '0 : rdata_i;
      waiting_q <= 1'b1;
    end else if (waiting_q && !busy_i) begin
      waiting_q <= 1'b0;
      done_o <= 1'b1;
    end
  end

`ifndef SYNTHESIS
  always_ff @(posedge clk_i) if (rst_ni) begin : checks
    a_one_stage_at_a_time: assert (2'(req_o.read || req_o.write || req_o.rdpmc) + 2'(waiting_q)
        + 2'(done_o) <= 2'd1);
    a_read_is_no_write: assert (!(req_o.read && req_o.write));
  end
`endif
endmodule
