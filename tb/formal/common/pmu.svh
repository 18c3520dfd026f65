// topa_pmu, out of reset from the third cycle on. An input that is left open here, or that
// nothing drives, may take any value in any cycle.
logic [1:0] boot_q = '0;
logic rst_ni, was_running_q;

assign rst_ni = &boot_q;

always_ff @(posedge clk_i) begin
  boot_q <= {boot_q[0], 1'b1};
  was_running_q <= rst_ni;
end

// verilator lint_off UNDRIVEN
logic retire_valid, msr_valid, read_ready, reply_valid, write_ready;
pmu_pkg::mem_tag_e reply_tag;
logic [63:0] reply_data;
// verilator lint_on UNDRIVEN

// The encoder's proof does not look at memory.
// verilator lint_off UNUSEDSIGNAL
logic core_held, msr_done, pmi, read_valid, write_valid;
pmu_pkg::mem_tag_e read_tag, write_tag;
logic [51:0] read_addr, write_addr;
logic [63:0] write_data;
logic [7:0] write_strobe;
// verilator lint_on UNUSEDSIGNAL

// verilator lint_off PINMISSING
topa_pmu #(.SimPorts(1'b1)) dut (
  .clk_i, .rst_ni,
  .opt_raw_source_i  (1'b0),
  .schedule_i        ('0),
  .assist_o          (core_held),
  .retire_valid_i    (retire_valid),
  .msr_valid_i       (msr_valid),
  .msr_done_o        (msr_done),
  .mem_read_valid_o  (read_valid),
  .mem_read_ready_i  (read_ready),
  .mem_read_addr_o   (read_addr),
  .mem_read_tag_o    (read_tag),
  .mem_reply_valid_i (reply_valid),
  .mem_reply_tag_i   (reply_tag),
  .mem_reply_data_i  (reply_data),
  .mem_write_valid_o (write_valid),
  .mem_write_ready_i (write_ready),
  .mem_write_addr_o  (write_addr),
  .mem_write_tag_o   (write_tag),
  .mem_write_data_o  (write_data),
  .mem_write_strobe_o(write_strobe),
  .pmi_o             (pmi)
);
// verilator lint_on PINMISSING
