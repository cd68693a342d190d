// Events in order, none overlapping the next, in a PieceFile. They lie in blocks of 64, under a
// tree in which each node sums up four nodes of the level below. So a question about any span reads
// a few nodes at each of its ends, whatever it holds. A level's nodes lie in pages of 64, and a
// page is found through the node three levels up, which sums up just that page. So memory holds
// next to nothing of a tree, however large.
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
  // By level, from the lowest to the one with a single node. The top three have no other page.
  std::vector<Piece> last_pages;
  std::shared_ptr<const PieceFile> pieces;
};

// Remembers the last block and the last page of each level, so reading in order is cheap. Each
// thread needs its own. The tree must outlive it.
template <class Summary>
class EventTree<Summary>::Reader {
 public:
  explicit Reader(const EventTree& tree) : tree_(&tree), pages_(tree.last_pages.size()) {}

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
    Page& page = pages_[level];
    if (page.number != number / kPageNodes) {
      const size_t above = level + kLevelsToPage;
      const Piece piece = above < pages_.size() ? NodeAt(above, number / kPageNodes).below
                                                : tree_->last_pages[level];
      page.bytes = page.reader.Read(*tree_->pieces, piece);
      page.number = number / kPageNodes;
    }
    std::memcpy(&node_, page.bytes.data() + number % kPageNodes * sizeof(Node), sizeof(Node));
    return node_;
  }

 private:
  static constexpr size_t kNothing = SIZE_MAX;

  struct Page {
    size_t number = kNothing;
    PieceReader reader;
    std::string_view bytes;
  };

  std::span<const Event> Block(size_t number) {
    const std::span events(block_.data(), std::min(kBlockEvents, size() - number * kBlockEvents));
    if (block_number_ != number) {
      const Node& node = NodeAt(0, number);
      UnpackBlock(block_reader_.Read(*tree_->pieces, node.below), node.summary.start_ns, events);
      block_number_ = number;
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
  std::vector<Page> pages_;
  Node node_;
  PieceReader block_reader_;
  size_t block_number_ = kNothing;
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
    for (size_t level = 0; level < open_pages_.size(); ++level) {
      if (!open_pages_[level].empty()) WritePage(level);
      const size_t left_over = open_pages_[level].size() % kFanOut;
      if (level + 1 == open_pages_.size() && left_over == 1) {
        tree_.whole = open_pages_[level][0].summary;
      } else if (left_over > 0) {
        AddParent(level, left_over);
      }
    }
    pieces_->Flush();
    tree_.pieces = pieces_;
    return std::move(tree_);
  }

 private:
  // Many trees are built at once. Their blocks go to the file in runs, so that one read gets
  // several.
  static constexpr size_t kBlocksTogether = 32;

  // Puts the builder as it was when it had added the kept events.
  void Begin() {
    begun_ = true;
    const EventTree earlier = std::exchange(tree_, {.size = kept_ / kBlockEvents * kBlockEvents});
    Reader reader(earlier);
    for (size_t level = 0; EventsInNode(level) <= kept_; ++level) {
      const size_t nodes = kept_ / EventsInNode(level);
      AddLevel();
      for (size_t i = nodes - nodes % kPageNodes; i < nodes; ++i) {
        open_pages_.back().push_back(reader.NodeAt(level, i));
      }
    }
    for (size_t i = tree_.size; i < kept_; ++i) block_.push_back(reader[i]);
  }

  void EndBlock() {
    PackBlock(block_, packed_);
    unwritten_.emplace_back(Summary::Of(block_), packed_.size());
    tree_.size += block_.size();
    block_.clear();
    if (unwritten_.size() == kBlocksTogether) WriteBlocks();
  }

  void WriteBlocks() {
    std::vector<Node> nodes;
    nodes.reserve(unwritten_.size());
    for (size_t start = 0; const auto& [summary, end] : unwritten_) {
      nodes.push_back({summary, pieces_->Append({packed_.data() + start, end - start})});
      start = end;
    }
    for (const Node& node : nodes) AddNode(0, node);
    unwritten_.clear();
    packed_.clear();
  }

  void AddLevel() {
    open_pages_.emplace_back();
    tree_.last_pages.emplace_back();
  }

  void AddNode(size_t level, const Node& node) {
    if (level == open_pages_.size()) AddLevel();
    open_pages_[level].push_back(node);
    const size_t count = open_pages_[level].size();
    if (count == kPageNodes) WritePage(level);
    if (count % kFanOut == 0) AddParent(level, kFanOut);
    if (count == kPageNodes) open_pages_[level].clear();
  }

  // Of the last nodes of that level.
  void AddParent(size_t level, size_t count) {
    const std::span children = std::span(open_pages_[level]).last(count);
    Summary summary = children[0].summary;
    for (const Node& child : children.subspan(1)) summary.Append(child.summary);
    const size_t above = level + 1;
    AddNode(above,
            {summary, above < kLevelsToPage ? Piece{} : tree_.last_pages[above - kLevelsToPage]});
  }

  void WritePage(size_t level) {
    const std::vector<Node>& page = open_pages_[level];
    tree_.last_pages[level] =
        pieces_->Append({reinterpret_cast<const char*>(page.data()), page.size() * sizeof(Node)});
  }

  std::shared_ptr<PieceFile> pieces_;
  EventTree
      tree_;  // The earlier one until `begun_`: one that does not change is not written again.
  size_t kept_;
  bool begun_ = false;
  std::vector<Event> block_;
  std::string packed_;
  std::vector<std::pair<Summary, size_t>>
      unwritten_;                              // Each block in `packed_`, and its end there.
  std::vector<std::vector<Node>> open_pages_;  // By level.
};

}  // namespace wg::analysis::timeline
