// What calls a surface shader in GLSL, HLSL or Slang. It is included at the shader's end.

KILN_FUNCTION kiln_run_vertex() {
    SurfaceVertex kiln_vertex = kiln_load_SurfaceVertex();
#ifdef SURFACE_HAS_VERTEX
    vertex(kiln_vertex);
#endif
    kiln_store_SurfaceVertex(kiln_vertex);
}

KILN_FUNCTION kiln_run_surface() {
    SurfaceInput kiln_input = kiln_load_SurfaceInput();
    Surface kiln_surface = kiln_load_Surface();
    surface(kiln_input, kiln_surface);
    kiln_store_Surface(kiln_surface);
}

void main() {
    kiln_run_vertex();
    kiln_run_surface();
}
