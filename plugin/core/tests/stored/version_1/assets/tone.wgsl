#define_import_path sample::tone
const TONE: f32 = 0.5;
