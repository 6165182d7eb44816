//! A figure over the iterations, as inline SVG.

const WIDTH: f64 = 460.0;
const HEIGHT: f64 = 170.0;
const LEFT: f64 = 70.0;
const MARGIN: f64 = 22.0;

pub struct Point {
    pub iter: u32,
    pub value: f64,
    /// The line runs through these; the others are loose dots.
    pub is_kept: bool,
}

/// Empty if there is nothing to plot. `title` is markup.
pub fn plot(title: &str, points: &[Point]) -> String {
    let Some(last) = points.last() else { return String::new() };
    let values = || points.iter().map(|point| point.value);
    let (low, high) = (values().fold(f64::MAX, f64::min), values().fold(f64::MIN, f64::max));
    let x =
        |iter: u32| LEFT + (WIDTH - LEFT - MARGIN) * f64::from(iter) / f64::from(last.iter.max(1));
    let y = |value: f64| {
        let share = if high > low { (value - low) / (high - low) } else { 0.5 };
        HEIGHT - MARGIN - 8.0 - (HEIGHT - 2.0 * MARGIN) * share
    };
    let kept = points.iter().filter(|point| point.is_kept);
    let line: String =
        kept.map(|point| format!("{:.1},{:.1} ", x(point.iter), y(point.value))).collect();
    let mut svg = format!("<polyline points=\"{line}\"/>");
    for value in [low, high] {
        let (at, end, label) = (y(value), LEFT - 8.0, (value * 1e4).round() / 1e4);
        svg += &format!("<line x1=\"{LEFT}\" x2=\"{WIDTH}\" y1=\"{at:.1}\" y2=\"{at:.1}\"/>");
        svg += &format!("<text x=\"{end}\" y=\"{at:.1}\" dy=\"4\">{label}</text>");
    }
    svg += &format!("<text x=\"{WIDTH}\" y=\"{}\">iteration {}</text>", HEIGHT - 6.0, last.iter);
    for Point { iter, value, is_kept } in points {
        let (class, x, y) = (if *is_kept { "committed" } else { "failed" }, x(*iter), y(*value));
        svg += &format!(
            "<circle class=\"{class}\" cx=\"{x:.1}\" cy=\"{y:.1}\" r=\"3.5\"><title>{iter}: {value}</title></circle>"
        );
    }
    format!(
        "<figure><figcaption>{title}</figcaption><svg viewBox=\"0 0 {WIDTH} {HEIGHT}\" role=\"img\">{svg}</svg></figure>"
    )
}
