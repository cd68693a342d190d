// Events in order, none overlapping the next, in a PieceFile. They lie in blocks of 64, under a
// tree in which each node sums up four nodes of the level below. So a question about any span reads
// a few nodes at each of its ends, whatever it holds. A level's nodes lie in pages of 64, and a
// page is found through the node three levels up, which sums up just that page. So memory holds
// next to nothing of a tree, however large.
//
// Many trees are built at once, and share the file. Each writes its blocks, and each level's pages,
// in runs, so that one read gets many: from a disk, the number of reads is what takes the time.
//
// A Summary has the `start_ns` and `end_ns` of its events, a static Of(events), and Append(later).
#pragma once

#include <algorithm>
#include <array>
#include <cstring>
#include <memory>
#include <span>
#include <vector>

#include "analysis/timeline/event.h"
#include "analysis/timeline/piece_file.h"

namespace wg::analysis::timeline {

// Some events of a tree, by their places in it: from `first` up to `last`.
struct Places {
  size_t first = 0;
  size_t last = 0;

  size_t size() const { return last - first; }
};

template <class Summary>
struct EventTree {
  static constexpr size_t kFanOut = 4;
  static constexpr size_t kLevelsToPage = 3;
  static constexpr size_t kPageNodes = 64;

  struct Node {
    Summary summary;
    Piece below;  // In the lowest level, its block. From the fourth up, the page that it sums up.
  };
  class Reader;
  class Builder;

  static constexpr size_t EventsInNode(size_t level) { return kBlockEvents << (2 * level); }

  size_t size = 0;
  Summary whole;
  // By level, from the lowest to the one with a single node. Only the top three have theirs here.
  std::vector<Piece> top_pages;
  std::shared_ptr<const PieceFile> pieces;
};

// Remembers the last block and the last page of each level, so reading in order is cheap. Each
// thread needs its own. The tree must outlive it.
template <class Summary>
class EventTree<Summary>::Reader {
 public:
  explicit Reader(const EventTree& tree) : tree_(&tree), pages_(tree.top_pages.size()) {}

  size_t size() const { return tree_->size; }
  Event operator[](size_t place) { return Block(place / kBlockEvents)[place % kBlockEvents]; }

  // How many events start before that time.
  size_t CountBefore(int64_t time_ns) {
    if (size() == 0 || time_ns <= tree_->whole.start_ns) return 0;
    if (time_ns > tree_->whole.end_ns) return size();
    size_t number = 0;
    for (size_t level = pages_.size() - 1; level-- > 0;) {
      const size_t last = std::min((number + 1) * kFanOut - 1, (size() - 1) / EventsInNode(level));
      number *= kFanOut;
      while (number < last && NodeAt(level, number + 1).summary.start_ns < time_ns) ++number;
    }
    const std::span<const Event> block = Block(number);
    return number * kBlockEvents +
           (std::ranges::lower_bound(block, time_ns, {}, &Event::start_ns) - block.begin());
  }

  // Those that start in [from_ns, to_ns), and the one that reaches into it.
  Places Within(int64_t from_ns, int64_t to_ns) {
    const size_t first = CountBefore(from_ns);
    const bool reaches_in = first > 0 && (*this)[first - 1].end_ns > from_ns;
    return {first - (reaches_in ? 1 : 0), CountBefore(to_ns)};
  }

  // Goes through those events in order. `take_whole(summary, count)` is offered each node that lies
  // among them, and returns whether its summary will do. The rest go to `take_events(span)`.
  template <class TakeWhole, class TakeEvents>
  void Walk(Places places, TakeWhole&& take_whole, TakeEvents&& take_events) {
    if (places.size() > 0) WalkNode(pages_.size() - 1, 0, places, take_whole, take_events);
  }
  template <class Visit>
  void ForEach(Places places, Visit&& visit) {
    Walk(
        places, [](const Summary&, size_t) { return false; },
        [&](std::span<const Event> events) {
          for (const Event& event : events) visit(event);
        });
  }

  const Node& NodeAt(size_t level, size_t number) {
    Current& page = pages_[level];
    if (page.number != number / kPageNodes) {
      const size_t above = level + kLevelsToPage;
      if (above < pages_.size()) {
        ReadBelow(above, number / kPageNodes, page);
      } else {
        page.bytes = page.reader.Read(*tree_->pieces, tree_->top_pages[level]);
        page.number = 0;
      }
    }
    std::memcpy(&node_, page.bytes.data() + number % kPageNodes * sizeof(Node), sizeof(Node));
    return node_;
  }

 private:
  static constexpr size_t kNothing = SIZE_MAX;

  // The page or block that was read last.
  struct Current {
    size_t number = kNothing;
    PieceReader reader;
    std::string_view bytes;
  };

  // Reads the piece that a node leads to. If that comes soon after the last one, the next ones will
  // be wanted too, so the rest of its run is read with it.
  void ReadBelow(size_t level, size_t number, Current& current) {
    constexpr size_t kSoonBytes = 8 << 10;
    const Piece piece = NodeAt(level, number).below;
    size_t run_bytes = piece.bytes;
    if (!current.reader.Holds(piece) && number > current.number &&
        (number - current.number) * piece.bytes <= kSoonBytes) {
      for (size_t i = number + 1; i % kPageNodes != 0 && i * EventsInNode(level) < size(); ++i) {
        const Piece next = NodeAt(level, i).below;
        if (next.offset != piece.offset + run_bytes) break;
        run_bytes += next.bytes;
      }
    }
    current.bytes = current.reader.Read(*tree_->pieces, piece, run_bytes - piece.bytes);
    current.number = number;
  }

  std::span<const Event> Block(size_t number) {
    const std::span events(block_.data(), std::min(kBlockEvents, size() - number * kBlockEvents));
    if (packed_.number != number) {
      ReadBelow(0, number, packed_);
      UnpackBlock(packed_.bytes, NodeAt(0, number).summary.start_ns, events);
    }
    return events;
  }

  template <class TakeWhole, class TakeEvents>
  void WalkNode(size_t level, size_t number, Places places, TakeWhole& take_whole,
                TakeEvents& take_events) {
    const size_t start = number * EventsInNode(level);
    const size_t end = std::min(start + EventsInNode(level), size());
    const Places wanted{std::max(start, places.first), std::min(end, places.last)};
    if (wanted.size() == end - start && take_whole(NodeAt(level, number).summary, end - start)) {
      return;
    }
    if (level == 0) return take_events(Block(number).subspan(wanted.first - start, wanted.size()));
    const size_t step = EventsInNode(level - 1);
    for (size_t child = wanted.first / step; child * step < wanted.last; ++child) {
      WalkNode(level - 1, child, places, take_whole, take_events);
    }
  }

  const EventTree* tree_;
  std::vector<Current> pages_;  // By level.
  Node node_;
  Current packed_;  // The block that `block_` holds unpacked.
  std::array<Event, kBlockEvents> block_;
};

template <class Summary>
class EventTree<Summary>::Builder {
 public:
  // The new tree begins with the first `kept` events of `earlier`, which is in the same file, and
  // shares their blocks with it.
  explicit Builder(std::shared_ptr<PieceFile> pieces, EventTree earlier = {}, size_t kept = 0)
      : pieces_(std::move(pieces)), tree_(std::move(earlier)), kept_(kept) {}

  void Add(const Event& event) {
    if (!begun_) Begin();
    block_.push_back(event);
    if (block_.size() == kBlockEvents) EndBlock();
  }

  EventTree Finish() {
    if (!begun_ && kept_ == tree_.size) return std::move(tree_);
    if (!begun_) Begin();
    if (!block_.empty()) EndBlock();
    WriteBlocks();
    for (size_t level = 0; level < levels_.size(); ++level) {
      WritePagesBelow(level);
      const std::vector<Node>& page = levels_[level].open_page;
      if (!page.empty()) levels_[level].unwritten_pages.push_back(page);
      const size_t left_over = page.size() % kFanOut;
      if (level + 1 == levels_.size() && left_over == 1) {
        tree_.whole = page[0].summary;
      } else if (left_over > 0) {
        AddParent(level, left_over);
      }
    }
    // What is still unwritten has no node to lead to it.
    for (const Level& level : levels_) {
      const auto& pages = level.unwritten_pages;
      tree_.top_pages.push_back(pages.empty() ? Piece{} : WritePage(pages[0]));
    }
    pieces_->Flush();
    tree_.pieces = pieces_;
    return std::move(tree_);
  }

 private:
  static constexpr size_t kPagesInRun = 16;

  struct Level {
    std::vector<Node> open_page;
    std::vector<std::vector<Node>> unwritten_pages;
  };

  // A run waits in memory, so a small tree, of which there may be very many, has short ones.
  size_t BlocksInRun() const { return tree_.size < 100'000 ? 16 : kPageNodes; }

  // Puts the builder as it was when it had added the kept events.
  void Begin() {
    begun_ = true;
    const EventTree earlier = std::exchange(tree_, {.size = kept_ / kBlockEvents * kBlockEvents});
    Reader reader(earlier);
    for (size_t level = 0; EventsInNode(level) <= kept_; ++level) {
      const size_t nodes = kept_ / EventsInNode(level);
      std::vector<Node>& page = levels_.emplace_back().open_page;
      for (size_t i = nodes - nodes % kPageNodes; i < nodes; ++i) {
        page.push_back(reader.NodeAt(level, i));
      }
    }
    for (size_t i = tree_.size; i < kept_; ++i) block_.push_back(reader[i]);
  }

  void EndBlock() {
    PackBlock(block_, packed_);
    unwritten_blocks_.emplace_back(Summary::Of(block_), packed_.size());
    tree_.size += block_.size();
    block_.clear();
    if (tree_.size / kBlockEvents % BlocksInRun() == 0) WriteBlocks();
  }

  void WriteBlocks() {
    std::vector<Node> nodes;
    nodes.reserve(unwritten_blocks_.size());
    for (size_t start = 0; const auto& [summary, end] : unwritten_blocks_) {
      nodes.push_back({summary, pieces_->Append({packed_.data() + start, end - start})});
      start = end;
    }
    for (const Node& node : nodes) AddNode(0, node);
    unwritten_blocks_.clear();
    packed_.clear();
  }

  void AddNode(size_t level, const Node& node) {
    if (level == levels_.size()) levels_.emplace_back();
    levels_[level].open_page.push_back(node);
    const size_t count = levels_[level].open_page.size();
    if (count % kPagesInRun == 0) WritePagesBelow(level);
    if (count == kPageNodes) levels_[level].unwritten_pages.push_back(levels_[level].open_page);
    if (count % kFanOut == 0) AddParent(level, kFanOut);
    if (count == kPageNodes) levels_[level].open_page.clear();
  }

  // Of the last nodes of that level.
  void AddParent(size_t level, size_t count) {
    const std::span children = std::span(levels_[level].open_page).last(count);
    Summary summary = children[0].summary;
    for (const Node& child : children.subspan(1)) summary.Append(child.summary);
    AddNode(level + 1, {summary, Piece{}});
  }

  // Writes the pages that the last nodes of that level sum up, and notes in each node where.
  void WritePagesBelow(size_t level) {
    if (level < kLevelsToPage) return;
    const auto pages = std::exchange(levels_[level - kLevelsToPage].unwritten_pages, {});
    const std::span nodes = std::span(levels_[level].open_page).last(pages.size());
    for (size_t i = 0; i < pages.size(); ++i) nodes[i].below = WritePage(pages[i]);
  }

  Piece WritePage(const std::vector<Node>& page) {
    const auto* bytes = reinterpret_cast<const char*>(page.data());
    return pieces_->Append({bytes, page.size() * sizeof(Node)});
  }

  std::shared_ptr<PieceFile> pieces_;
  // The earlier one until `begun_`: one that does not change is not written again.
  EventTree tree_;
  size_t kept_;
  bool begun_ = false;
  std::vector<Event> block_;
  std::string packed_;
  // Each block in `packed_`, and its end there.
  std::vector<std::pair<Summary, size_t>> unwritten_blocks_;
  std::vector<Level> levels_;
};

}  // namespace wg::analysis::timeline
