// SPDX-License-Identifier: MIT
// Processor Trace: register layouts, straps, and what the encoder's stages hand on.
package pt_pkg;

  typedef struct packed {
    logic [6:0]  reserved63;
    logic        inject_psb_pmi;
    logic        dis_tnt;
    logic [6:0]  reserved54;
    logic [15:0] addr_cfg;
    logic        event_en;
    logic [2:0]  reserved30;
    logic [3:0]  psb_freq;
    logic        reserved23;
    logic [3:0]  cyc_thresh;
    logic        reserved18;
    logic [3:0]  mtc_freq;
    logic        branch_en;
    logic        ptw_en;
    logic        dis_retc;
    logic        tsc_en;
    logic        mtc_en;
    logic        topa;
    logic        cr3_filter;
    logic        fabric_en;
    logic        fup_on_ptw;
    logic        pwr_evt_en;
    logic        user;
    logic        os;
    logic        cyc_en;
    logic        trace_en;
  } ctl_t;

  // What the part can do.
  typedef struct packed {
    logic [5:0] phys_bits;
    logic [7:0] core_ratio;
    logic [2:0] ranges;
    // CPUID.(14H,0):ECX[2:0]
    logic       single_range;
    logic       multi_entry;
    logic       topa;
    // CPUID.(14H,0):EBX[8:0]
    logic       tnt_disable;
    logic       event_trace;
    logic       preservation;
    logic       power_events;
    logic       ptwrite;
    logic       mtc;
    logic       ip_filter;
    logic       psb_cyc;
    logic       cr3_filter;
  } caps_t;

  // One bit for each legal value of a CTL field: CPUID.(14H,1).
  typedef struct packed {
    logic [15:0] psb_freq;
    logic [15:0] cyc_thresh;
    logic [15:0] mtc_freq;
  } legal_t;

  // Choices that the architecture leaves open. topa_pmu describes each.
  typedef struct packed {
    logic [12:0] fifo_bytes;
    logic [9:0]  early_pmi;
    logic [2:0]  prefetch;
    logic        pad_flush;
    logic        rest_on_end;
    logic        stop_on_last;
    logic        msr_lag;
    logic        raw_source;
  } options_t;

  typedef enum logic [1:0] {
    IP_SHORTEST,         // but a FUP's is whole
    IP_WHOLE_AFTER_PIP,  // the same, and so is the first after a PIP
    IP_WHOLE,            // six bytes
    IP_ANY               // every legal form, at random
  } ip_style_e;

  typedef enum logic [1:0] {
    PAD_NONE,
    PAD_ALIGN,  // no packet straddles an 8-byte word
    PAD_WORDS   // each packet has a word of its own; the MODE packets of a PSB+ share CBR's
  } pad_style_e;

  // How packets are encoded, where the architecture leaves that open. All zero is the plainest.
  typedef struct packed {
    logic [14:0] seed;            // for IP_ANY
    logic        psb_before_pge;  // each TIP.PGE has a PSB+, which starts with TSC and CBR
    logic        mtc_inside;      // an MTC may come between the packets of one event or PSB+
    logic        defer_tip;       // ORD-2
    logic        long_tnt;        // PKT-3
    pad_style_e  pad;
    ip_style_e   ip;
  } style_t;

  typedef enum logic [2:0] {
    TRACE_OFF,
    TRACE_OPEN,   // the output unit finds its first region
    TRACE_SYNC,   // PSB+, or just the timing packets
    TRACE_BEGIN,  // TIP.PGE
    TRACE_RUN,
    TRACE_DRAIN,  // the encoder empties
    TRACE_FLUSH   // the FIFO empties
  } phase_e;

  // The packets that one cycle calls for. They go out from the bottom up.
  typedef struct packed {
    logic pge;
    logic pge_mode;
    logic psbend;
    logic cbr;
    logic tma;
    logic tsc;
    logic psb_pip;
    logic psb_fup;
    logic psb_mode;
    logic psb_tsx;
    logic early_cbr;
    logic early_tsc;
    logic psb_tail;
    logic psb_head;
    logic trace_stop;
    logic pgd_no_ip;
    logic pgd;
    logic tip;
    logic mode;
    logic pip;
    logic fup;
    logic tsx;
    logic ptw8_payload;
    logic ptw8;
    logic ptw4;
    logic bep;
    logic bip_tail;
    logic bip;
    logic bbp;
    logic ovf;
    logic cyc;
    logic mtc;
    logic tnt;
  } packets_t;

  // One packet of a PEBS record (PEBS-18); all zero in a cycle without one.
  typedef struct packed {
    logic       first;
    logic       bep;
    logic       bip;
    logic       bbp;
    logic [4:0] id;  // the block's type, or the item's
  } block_t;

  // The cycle counter's width: three bytes of CYC.
  typedef logic [18:0] cycles_t;

  // The crystal clock at one instant, as MTC and TMA report it.
  typedef struct packed {
    logic [8:0]  fast_count;
    logic [15:0] count;
    logic [7:0]  mtc;
  } crystal_t;

  // Branch results below a marker bit, the newest lowest, and when the oldest retired.
  typedef struct packed {
    logic [18:0] since;
    logic [44:0] bits;
  } tnt_t;

endpackage
