// GLOBAL_STATUS, its reset register, and the PMI request (PMC-7, PMC-8, TOPA-11).
module pmu_global (
  input  logic              clk_i,
  input  logic              rst_ni,

  input  pmu_pkg::msr_req_t msr_i,
  input  logic [63:0]       msr_wdata_i,
  output logic              msr_accept_o,
  output logic [63:0]       msr_rdata_o,

  input  logic              topa_pmi_i,
  output logic              pmi_o
);
  localparam logic [31:0] GlobalStatus = 32'h38e;
  localparam logic [31:0] GlobalStatusReset = 32'h390;
  localparam logic [63:0] TopaPmi = 64'd1 << 55;

  logic [63:0] status_q, clear;

  always_comb begin
    msr_accept_o = 1'b0;
    msr_rdata_o = '0;
    clear = '0;
    if (msr_i.read || msr_i.write) begin
      if (msr_i.addr == GlobalStatus) begin
        msr_accept_o = msr_i.read;
        msr_rdata_o = status_q;
      end else if (msr_i.addr == GlobalStatusReset) begin
        msr_accept_o = 1'b1;
        if (msr_i.write) clear = msr_wdata_i;
      end
    end
  end

  // Setting wins over clearing, so that no cause is lost (OPEN-15).
  always_ff @(posedge clk_i) begin
    status_q <= rst_ni ? status_q & ~clear | (topa_pmi_i ? TopaPmi : '0) : '0;
    pmi_o <= rst_ni && topa_pmi_i;
  end
endmodule
