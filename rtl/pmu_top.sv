// One logical processor's performance-monitoring unit.
// Hold rst_ni low for two cycles; the straps are sampled meanwhile.
module pmu_top (
  input  logic              clk_i,
  input  logic              rst_ni,

  // These three clocks are clk_i, and can simply be tied to it. Outside reset each may miss an
  // edge while its awake_o is low, which saves power and simulation time.
  input  logic              writer_clk_i,
  output logic              writer_awake_o,
  input  logic              control_clk_i,
  output logic              control_awake_o,
  input  logic              counters_clk_i,
  output logic              counters_awake_o,

  // Straps: what the part can do.
  input  logic [8:0]        cap_pt_ebx_i,           // CPUID.(14H,0):EBX
  input  logic [2:0]        cap_pt_ecx_i,           // CPUID.(14H,0):ECX
  input  logic [2:0]        cap_ranges_i,           // CPUID.(14H,1):EAX[2:0]; at most 4
  input  logic [15:0]       cap_mtc_freqs_i,        // CPUID.(14H,1):EAX[31:16]
  input  logic [15:0]       cap_cyc_thresholds_i,   // CPUID.(14H,1):EBX[15:0]
  input  logic [15:0]       cap_psb_freqs_i,        // CPUID.(14H,1):EBX[31:16]; values 0 to 5
  input  logic [5:0]        cap_phys_bits_i,        // MAXPHYADDR; at most 52
  input  logic [7:0]        cap_core_ratio_i,       // what CBR reports
  input  logic              cap_needs_branch_en_i,  // ERR-1
  input  logic [2:0]        cap_perfmon_i,          // CPUID.0AH:EAX[7:0]; 3 to 5
  input  logic [7:0]        cap_general_i,          // a bit for each general counter
  input  logic [3:0]        cap_fixed_i,            // a bit for each fixed counter
  input  logic [16:0]       cap_perf_i,             // PERF_CAPABILITIES; PEBS formats 2 to 4

  // Straps: choices that the architecture leaves open.
  input  logic [12:0]       opt_fifo_bytes_i,    // 32 to 4096
  input  logic [9:0]        opt_early_pmi_i,     // bytes left at a single-entry PMI (TOPA-19)
  input  logic [2:0]        opt_prefetch_i,      // ToPA entries read ahead (TOPA-15)
  input  logic              opt_pad_flush_i,     // a flush pads to a multiple of 16 bytes
  input  logic              opt_rest_on_end_i,   // an exact fill can leave the index on END (OPEN-2)
  input  logic              opt_stop_on_last_i,  // STOP leaves the offset at size - 1 (OPEN-1)
  input  logic              opt_msr_lag_i,       // pointers and status lag while tracing (MSR-20)
  input  logic              opt_raw_source_i,    // the feed port replaces the encoder

  // Time. One cycle is one TSC tick.
  input  logic [63:0]       tsc_i,
  input  logic [23:0]       crystal_i,      // count of crystal edges
  input  logic [8:0]        crystal_tsc_i,  // the TSC at the last of them

  // The core.
  input  logic              halted_i,
  input  logic              cr4_pce_i,
  output logic              assist_o,  // for PEBS: nothing retires and no MSR access starts

  // Retire: up to eight instructions, ending in at most one branch or event. The trace never
  // stalls it.
  input  logic              retire_valid_i,
  input  pmu_pkg::flow_e    retire_flow_i,
  input  pmu_pkg::ip_t      retire_ip_i,
  input  logic [3:0]        retire_count_i,
  input  logic [31:0]       retire_lengths_i,  // four bits each, the first lowest
  input  pmu_pkg::ip_t      retire_next_ip_i,
  input  logic [1:0]        retire_next_cpl_i,
  input  logic [63:0]       retire_data_i,     // the operand of PTWRITE or MOV CR3
  input  logic              retire_mispredicted_i,

  // MSRs: msr_valid_i lasts one cycle. The answer holds from two cycles later; msr_done_o
  // follows once an enable or a flush is over. Until then nothing retires and no access starts.
  input  logic              msr_valid_i,
  input  logic              msr_write_i,
  input  logic              msr_rdpmc_i,  // the read is an RDPMC, and msr_addr_i its ECX
  input  logic [31:0]       msr_addr_i,
  input  logic [63:0]       msr_wdata_i,
  output logic              msr_done_o,
  output logic              msr_fault_o,  // #GP; nothing changed
  output logic [63:0]       msr_rdata_o,

  // Memory, in aligned words. A request holds until ready. A write is visible once taken.
  // Replies come in order, at least a cycle after the request.
  output logic              mem_read_valid_o,
  input  logic              mem_read_ready_i,
  output pmu_pkg::phys_t    mem_read_addr_o,
  output pmu_pkg::mem_tag_e mem_read_tag_o,
  input  logic              mem_reply_valid_i,
  input  pmu_pkg::mem_tag_e mem_reply_tag_i,
  input  logic [63:0]       mem_reply_data_i,
  output logic              mem_write_valid_o,
  input  logic              mem_write_ready_i,
  output pmu_pkg::phys_t    mem_write_addr_o,
  output pmu_pkg::mem_tag_e mem_write_tag_o,
  output logic [63:0]       mem_write_data_o,
  output logic [7:0]        mem_write_strobe_o,

  // One cycle for each request to the LVT entry.
  output logic              pmi_o,

  // Feed: 0 to 8 bytes for the output engine, taken while feed_ready_o.
  input  logic [3:0]        feed_count_i,
  input  logic [63:0]       feed_data_i,
  output logic              feed_ready_o,

  // Probe: the bytes offered to the FIFO in this cycle. probe_tag_i is sampled with the
  // retire port, and comes back with the first packet among those bytes.
  input  logic [31:0]       probe_tag_i,
  output logic [3:0]        probe_count_o,
  output logic [63:0]       probe_data_o,
  output logic [31:0]       probe_tag_o,

  // While idle_o and no input is valid, cycles may be left out: at most idle_limit_o in a
  // row, none just after halted_i changes and, with timed_o, only up to the next crystal edge
  // or, without CYCEn, the next one that is due an MTC.
  output logic              idle_o,
  output logic [47:0]       idle_limit_o,
  output logic              timed_o
);
  pt_pkg::caps_t caps_q;
  pt_pkg::legal_t legal_q;
  pt_pkg::options_t options_q;

  always_ff @(posedge control_clk_i) begin
    if (!rst_ni) begin
      caps_q <= {cap_phys_bits_i, cap_core_ratio_i, cap_needs_branch_en_i, cap_ranges_i,
                 cap_pt_ecx_i, cap_pt_ebx_i};
      legal_q <= {cap_psb_freqs_i, cap_cyc_thresholds_i, cap_mtc_freqs_i};
      options_q <= {opt_fifo_bytes_i, opt_early_pmi_i, opt_prefetch_i, opt_pad_flush_i,
                    opt_rest_on_end_i, opt_stop_on_last_i, opt_msr_lag_i, opt_raw_source_i};
    end
  end

  pmu_pkg::msr_req_t msr;
  logic [63:0] msr_wdata, pt_rdata, pmc_rdata;
  logic pt_accept, pmc_accept, pt_busy, pt_pmi, pt_idle, pmc_idle, msr_awake, pt_awake, writing;

  pmu_pkg::flow_e flow;
  pmu_pkg::ip_t ip, next_ip;
  logic [3:0] count;
  logic [31:0] lengths;
  logic [63:0] data, cr3, tsc;
  logic kernel;

  pt_pkg::block_t block;
  logic [63:0] block_data;

  assign control_awake_o = msr_valid_i || msr_awake || pt_awake;
  assign writer_awake_o = control_awake_o || writing;
  assign idle_o = pt_idle && pmc_idle && flow == pmu_pkg::FLOW_NONE && count == '0;

  // PEBS takes the memory port between two requests of the trace, a word at a time.
  logic pt_read, pt_write, pebs_read, pebs_write;
  pmu_pkg::phys_t pt_read_addr, pt_write_addr, pebs_addr;
  logic [63:0] pt_write_data, pebs_write_data;
  logic [7:0] pt_write_strobe, pebs_write_strobe;

  assign mem_read_valid_o = pebs_read || pt_read;
  assign mem_read_tag_o = pebs_read ? pmu_pkg::TAG_PEBS : pmu_pkg::TAG_TABLE;
  assign mem_read_addr_o = pebs_read ? pebs_addr : pt_read_addr;
  assign mem_write_valid_o = pebs_write || pt_write;
  assign mem_write_tag_o = pebs_write ? pmu_pkg::TAG_PEBS : pmu_pkg::TAG_TRACE;
  assign mem_write_addr_o = pebs_write ? pebs_addr : pt_write_addr;
  assign mem_write_data_o = pebs_write ? pebs_write_data : pt_write_data;
  assign mem_write_strobe_o = pebs_write ? pebs_write_strobe : pt_write_strobe;

  pmu_msr_port u_msr_port (
    .rst_ni,
    .clk_i      (control_clk_i),
    .awake_o    (msr_awake),
    .valid_i    (msr_valid_i),
    .write_i    (msr_write_i),
    .rdpmc_i    (msr_rdpmc_i),
    .pce_i      (cr4_pce_i || kernel),
    .addr_i     (msr_addr_i),
    .wdata_i    (msr_wdata_i),
    .done_o     (msr_done_o),
    .fault_o    (msr_fault_o),
    .rdata_o    (msr_rdata_o),
    .req_o      (msr),
    .req_wdata_o(msr_wdata),
    .accept_i   (pt_accept || pmc_accept),
    .rdata_i    (pt_rdata | pmc_rdata),
    .busy_i     (pt_busy)
  );

  pmu_retire u_retire (
    .clk_i, .rst_ni, .tsc_i,
    .valid_i   (retire_valid_i),
    .flow_i    (retire_flow_i),
    .ip_i      (retire_ip_i),
    .count_i   (retire_count_i),
    .lengths_i (retire_lengths_i),
    .next_ip_i (retire_next_ip_i),
    .next_cpl_i(retire_next_cpl_i),
    .data_i    (retire_data_i),
    .flow_o    (flow),
    .ip_o      (ip),
    .count_o   (count),
    .lengths_o (lengths),
    .next_ip_o (next_ip),
    .kernel_o  (kernel),
    .data_o    (data),
    .cr3_o     (cr3),
    .tsc_o     (tsc)
  );

  pt_unit u_pt (
    .clk_i, .writer_clk_i, .control_clk_i, .rst_ni, .timed_o,
    .writing_o         (writing),
    .control_awake_o   (pt_awake),
    .caps_i            (caps_q),
    .legal_i           (legal_q),
    .options_i         (options_q),
    .msr_i             (msr),
    .msr_wdata_i       (msr_wdata),
    .msr_accept_o      (pt_accept),
    .msr_rdata_o       (pt_rdata),
    .msr_busy_o        (pt_busy),
    .flow_i            (flow),
    .ip_i              (ip),
    .count_i           (count),
    .lengths_i         (lengths),
    .next_ip_i         (next_ip),
    .kernel_i          (kernel),
    .data_i            (data),
    .cr3_i             (cr3),
    .tsc_i             (tsc[55:0]),
    .block_i           (block),
    .block_data_i      (block_data),
    .port_tsc_i        (tsc_i[18:0]),
    .port_crystal_i    (crystal_i),
    .port_crystal_tsc_i(crystal_tsc_i),
    .feed_count_i, .feed_data_i, .feed_ready_o,
    .probe_tag_i, .probe_count_o, .probe_data_o, .probe_tag_o,
    .read_valid_o      (pt_read),
    .read_ready_i      (mem_read_ready_i && !pebs_read),
    .read_addr_o       (pt_read_addr),
    .reply_valid_i     (mem_reply_valid_i && mem_reply_tag_i == pmu_pkg::TAG_TABLE),
    .reply_data_i      (mem_reply_data_i),
    .write_valid_o     (pt_write),
    .write_ready_i     (mem_write_ready_i && !pebs_write),
    .write_addr_o      (pt_write_addr),
    .write_data_o      (pt_write_data),
    .write_strobe_o    (pt_write_strobe),
    .pmi_o             (pt_pmi),
    .idle_o            (pt_idle)
  );

  pmc_unit u_pmc (
    .rst_ni, .cap_perfmon_i, .cap_general_i, .cap_fixed_i, .cap_perf_i, .halted_i,
    .retire_valid_i, .retire_flow_i, .retire_count_i, .retire_mispredicted_i,
    .clk_i, .counters_clk_i, .assist_o, .pmi_o, .idle_limit_o,
    .awake_o         (counters_awake_o),
    .msr_i           (msr),
    .msr_wdata_i     (msr_wdata),
    .msr_accept_o    (pmc_accept),
    .msr_rdata_o     (pmc_rdata),
    .ip_i            (ip),
    .lengths_i       (lengths),
    .next_ip_i       (next_ip),
    .kernel_i        (kernel),
    .tsc_i           (tsc),
    .topa_pmi_i      (pt_pmi),
    .block_o         (block),
    .block_data_o    (block_data),
    .addr_o          (pebs_addr),
    .read_free_i     (!pt_read || mem_read_ready_i),
    .read_valid_o    (pebs_read),
    .read_ready_i    (mem_read_ready_i),
    .reply_valid_i   (mem_reply_valid_i && mem_reply_tag_i == pmu_pkg::TAG_PEBS),
    .reply_data_i    (mem_reply_data_i),
    .write_free_i    (!pt_write || mem_write_ready_i),
    .write_valid_o   (pebs_write),
    .write_ready_i   (mem_write_ready_i),
    .write_data_o    (pebs_write_data),
    .write_strobe_o  (pebs_write_strobe),
    .port_tsc_i      (tsc_i[47:0]),
    .port_msr_valid_i(msr_valid_i),
    .idle_o          (pmc_idle)
  );
endmodule
