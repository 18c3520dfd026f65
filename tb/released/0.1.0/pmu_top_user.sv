// A design on the released pmu_top. Lint fails if a port has gone, come, turned or changed its width.
module pmu_top_user (
  input  logic              clk_i,
  input  logic              rst_ni,
  input  logic              writer_clk_i,
  output logic              writer_awake_o,
  input  logic              control_clk_i,
  output logic              control_awake_o,
  input  logic              counters_clk_i,
  output logic              counters_awake_o,
  input  logic [8:0]        cap_pt_ebx_i,
  input  logic [2:0]        cap_pt_ecx_i,
  input  logic [2:0]        cap_ranges_i,
  input  logic [15:0]       cap_mtc_freqs_i,
  input  logic [15:0]       cap_cyc_thresholds_i,
  input  logic [15:0]       cap_psb_freqs_i,
  input  logic [5:0]        cap_phys_bits_i,
  input  logic [7:0]        cap_core_ratio_i,
  input  logic              cap_needs_branch_en_i,
  input  logic [2:0]        cap_perfmon_i,
  input  logic [7:0]        cap_general_i,
  input  logic [3:0]        cap_fixed_i,
  input  logic [16:0]       cap_perf_i,
  input  logic [12:0]       opt_fifo_bytes_i,
  input  logic [9:0]        opt_early_pmi_i,
  input  logic [2:0]        opt_prefetch_i,
  input  logic              opt_pad_flush_i,
  input  logic              opt_rest_on_end_i,
  input  logic              opt_stop_on_last_i,
  input  logic              opt_msr_lag_i,
  input  logic              opt_raw_source_i,
  input  logic [63:0]       tsc_i,
  input  logic [23:0]       crystal_i,
  input  logic [8:0]        crystal_tsc_i,
  input  logic              halted_i,
  input  logic              cr4_pce_i,
  output logic              assist_o,
  input  logic              retire_valid_i,
  input  pmu_pkg::flow_e    retire_flow_i,
  input  logic [47:0]       retire_ip_i,
  input  logic [3:0]        retire_count_i,
  input  logic [31:0]       retire_lengths_i,
  input  logic [47:0]       retire_next_ip_i,
  input  logic [1:0]        retire_next_cpl_i,
  input  logic [63:0]       retire_data_i,
  input  logic              retire_mispredicted_i,
  input  logic              msr_valid_i,
  input  logic              msr_write_i,
  input  logic              msr_rdpmc_i,
  input  logic [31:0]       msr_addr_i,
  input  logic [63:0]       msr_wdata_i,
  output logic              msr_done_o,
  output logic              msr_fault_o,
  output logic [63:0]       msr_rdata_o,
  output logic              mem_read_valid_o,
  input  logic              mem_read_ready_i,
  output logic [51:0]       mem_read_addr_o,
  output pmu_pkg::mem_tag_e mem_read_tag_o,
  input  logic              mem_reply_valid_i,
  input  pmu_pkg::mem_tag_e mem_reply_tag_i,
  input  logic [63:0]       mem_reply_data_i,
  output logic              mem_write_valid_o,
  input  logic              mem_write_ready_i,
  output logic [51:0]       mem_write_addr_o,
  output pmu_pkg::mem_tag_e mem_write_tag_o,
  output logic [63:0]       mem_write_data_o,
  output logic [7:0]        mem_write_strobe_o,
  output logic              pmi_o,
  input  logic [3:0]        feed_count_i,
  input  logic [63:0]       feed_data_i,
  output logic              feed_ready_o,
  input  logic [31:0]       probe_tag_i,
  output logic [3:0]        probe_count_o,
  output logic [63:0]       probe_data_o,
  output logic [31:0]       probe_tag_o,
  output logic              idle_o,
  output logic [47:0]       idle_limit_o,
  output logic              timed_o
);
  pmu_top u_pmu (.*);

  if (int'(pmu_pkg::FLOW_NONE) != 0
      || int'(pmu_pkg::FLOW_NOT_TAKEN) != 1
      || int'(pmu_pkg::FLOW_TAKEN) != 2
      || int'(pmu_pkg::FLOW_JUMP) != 3
      || int'(pmu_pkg::FLOW_CALL) != 4
      || int'(pmu_pkg::FLOW_JUMP_INDIRECT) != 5
      || int'(pmu_pkg::FLOW_CALL_INDIRECT) != 6
      || int'(pmu_pkg::FLOW_RETURN) != 7
      || int'(pmu_pkg::FLOW_FAR) != 8
      || int'(pmu_pkg::FLOW_EVENT) != 9
      || int'(pmu_pkg::FLOW_PTWRITE4) != 10
      || int'(pmu_pkg::FLOW_PTWRITE8) != 11
      || int'(pmu_pkg::FLOW_MOV_CR3) != 12
      || int'(pmu_pkg::TAG_TABLE) != 0
      || int'(pmu_pkg::TAG_TRACE) != 1
      || int'(pmu_pkg::TAG_PEBS) != 2) begin : g_renumbered
    $error("a released flow or memory tag has another number");
  end
endmodule
